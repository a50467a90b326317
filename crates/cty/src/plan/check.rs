//! What a provider promises: a plan that follows the configuration, and a result that follows the plan.

use plumb_value::PropertyPath;
use unicode_normalization::UnicodeNormalization;

use crate::{Cty, Field, Form, Step, Type, property_path};

/// A broken promise. It never quotes a value, which might be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub path: PropertyPath,
    pub problem: &'static str,
}

/// The legacy SDK breaks these rules routinely, so a caller does not hold it to them.
pub fn check_planned(ty: &Type, prior: &Cty, config: &Cty, planned: &Cty) -> Vec<Breach> {
    let mut checker = Checker { root: ty, steps: Vec::new(), breaches: Vec::new() };
    checker.planned_nested(ty, prior, config, planned);
    checker.breaches
}

/// As with [`check_planned`], the legacy SDK is exempt.
pub fn check_applied(ty: &Type, planned: &Cty, applied: &Cty) -> Vec<Breach> {
    let mut checker = Checker { root: ty, steps: Vec::new(), breaches: Vec::new() };
    checker.applied(ty, planned, applied);
    checker.breaches
}

/// Whether every known value of the plan is that of the configuration. Such a plan has taken
/// nothing from the outside world, so it cannot go stale.
pub fn only_repeats(config: &Cty, planned: &Cty) -> bool {
    match (config, planned) {
        (Cty::Null, Cty::Unknown) => true,
        (Cty::Object(a), Cty::Object(b)) | (Cty::List(a), Cty::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| only_repeats(a, b))
        }
        _ => config == planned,
    }
}

/// Equality, but for the normal form that some providers give to text.
fn same(a: &Cty, b: &Cty) -> bool {
    match (a, b) {
        _ if a == b => true,
        (Cty::String(a), Cty::String(b)) => a.nfc().eq(b.nfc()),
        (Cty::Object(a), Cty::Object(b))
        | (Cty::List(a), Cty::List(b))
        | (Cty::Set(a), Cty::Set(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Cty::Map(a), Cty::Map(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
        }
        (Cty::Typed(a), Cty::Typed(b)) if a.0 == b.0 => same(&a.1, &b.1),
        _ => (a.is_null() && b.is_null()) || (a.is_unknown() && b.is_unknown()),
    }
}

struct Checker<'a> {
    root: &'a Type,
    steps: Vec<Step>,
    breaches: Vec<Breach>,
}

impl Checker<'_> {
    fn breach(&mut self, problem: &'static str) {
        self.breaches.push(Breach { path: property_path(self.root, &self.steps), problem });
    }

    fn within(&mut self, step: Step, check: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        check(self);
        self.steps.pop();
    }

    fn planned_field(&mut self, field: &Field, prior: &Cty, config: &Cty, planned: &Cty) {
        let keeps_prior = || !config.is_null() && !prior.is_null() && same(planned, prior);
        if field.write_only {
            if !planned.is_null() {
                self.breach("it is write-only, yet has a planned value");
            }
        } else if field.is_block() {
            self.planned_nested(&field.ty, prior, config, planned);
        } else if (field.computed && config.is_null()) || same(planned, config) || keeps_prior() {
        } else if config.is_null() {
            self.breach("it is neither set nor computed, yet has a planned value");
        } else if field.form == Form::Nested {
            self.planned_nested(&field.ty, prior, config, planned);
        } else {
            self.breach("the planned value is not the one that was set");
        }
    }

    fn planned_nested(&mut self, ty: &Type, prior: &Cty, config: &Cty, planned: &Cty) {
        match (config, planned) {
            (Cty::Unknown, _) | (Cty::Null, Cty::Null) | (Cty::Set(_), Cty::Set(_)) => {}
            (Cty::Object(configs), Cty::Object(_)) => {
                for (index, (field, config)) in ty.fields().iter().zip(configs).enumerate() {
                    self.within(Step::Name(field.name.clone()), |this| {
                        this.planned_field(field, prior.item(index), config, planned.item(index));
                    });
                }
            }
            (Cty::List(configs), Cty::List(plans)) if configs.len() == plans.len() => {
                for (index, (config, planned)) in configs.iter().zip(plans).enumerate() {
                    self.within(Step::Index(index), |this| {
                        this.planned_nested(ty.item(0), prior.item(index), config, planned);
                    });
                }
            }
            (Cty::Map(configs), Cty::Map(plans)) if configs.keys().eq(plans.keys()) => {
                for ((key, config), planned) in configs.iter().zip(plans.values()) {
                    self.within(Step::Name(key.clone()), |this| {
                        this.planned_nested(ty.item(0), prior.entry(key), config, planned);
                    });
                }
            }
            _ if config.is_zero() && planned.is_null() => {}
            _ => self.breach("the planned items are not those that were set"),
        }
    }

    fn applied(&mut self, ty: &Type, planned: &Cty, applied: &Cty) {
        match (planned, applied) {
            _ if planned.is_unknown() || same(planned, applied) => {}
            (Cty::Object(plans), Cty::Object(items)) => {
                for ((field, planned), applied) in ty.fields().iter().zip(plans).zip(items) {
                    self.within(Step::Name(field.name.clone()), |this| {
                        this.applied(&field.ty, planned, applied);
                    });
                }
            }
            (Cty::List(plans), Cty::List(items)) if plans.len() == items.len() => {
                for (index, (planned, applied)) in plans.iter().zip(items).enumerate() {
                    self.within(Step::Index(index), |this| {
                        this.applied(ty.item(index), planned, applied);
                    });
                }
            }
            (Cty::Map(plans), Cty::Map(items)) if plans.keys().eq(items.keys()) => {
                for ((key, planned), applied) in plans.iter().zip(items.values()) {
                    self.within(Step::Name(key.clone()), |this| {
                        this.applied(ty.item(0), planned, applied);
                    });
                }
            }
            // Elements with unknowns cannot be paired, and may have turned out equal.
            (Cty::Set(plans), Cty::Set(items))
                if !planned.is_wholly_known()
                    && items.len() <= plans.len()
                    && (plans.iter().filter(|item| item.is_wholly_known()))
                        .all(|item| items.binary_search(item).is_ok()) => {}
            // The unknowns of a dynamic value leave its type open too.
            (Cty::Typed(_), Cty::Typed(_)) if !planned.is_wholly_known() => {}
            _ => self.breach("the result is not the planned value"),
        }
    }
}
