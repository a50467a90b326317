//! How a planned state differs from the prior one, in a program's terms.

use plumb_value::{PropertyPath, Segment, Value};

use crate::path::follow;
use crate::{Cty, Error, Step, Type, bridge};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PropertyPath,
    pub kind: ChangeKind,
    /// The provider chose the new value: the field is computed, and the configuration leaves it out.
    pub is_computed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Add,
    Delete,
    Update,
}

/// Of the paths that a provider says need a replacement, those that do change. The legacy SDK
/// lists others too. A write-only value cannot be compared, so there the provider is believed.
pub fn replace_paths(
    ty: &Type,
    prior: &Cty,
    planned: &Cty,
    claimed: &[Vec<Step>],
) -> Result<Vec<PropertyPath>, Error> {
    let mut paths = Vec::new();
    for steps in claimed {
        let (old, new) = (follow(ty, prior, steps), follow(ty, planned, steps));
        if !old.is_valid && !new.is_valid {
            return Err(Error::new(format!("its schema has no path {steps:?}")));
        }
        let differs = old.value != new.value && !(old.value.is_null() && new.value.is_null());
        if differs || new.field.is_some_and(|field| field.write_only) {
            paths.push(new.path);
        }
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// The deepest paths that differ. A set differs as a whole.
pub fn changes(ty: &Type, prior: &Cty, config: &Cty, planned: &Cty) -> Vec<Change> {
    let mut walk = Walk { path: PropertyPath::default(), changes: Vec::new() };
    walk.compare(ty, prior, config, planned);
    walk.changes
}

struct Walk {
    path: PropertyPath,
    changes: Vec<Change>,
}

impl Walk {
    fn record(&mut self, was_absent: bool, is_absent: bool, is_computed: bool) {
        let kind = match (was_absent, is_absent) {
            (true, false) => ChangeKind::Add,
            (false, true) => ChangeKind::Delete,
            _ => ChangeKind::Update,
        };
        self.changes.push(Change { path: self.path.clone(), kind, is_computed });
    }

    fn within(&mut self, segment: Segment, visit: impl FnOnce(&mut Self)) {
        self.path.0.push(segment);
        visit(self);
        self.path.0.pop();
    }

    fn compare(&mut self, ty: &Type, prior: &Cty, config: &Cty, planned: &Cty) {
        if prior == planned || (prior.is_null() && planned.is_null()) {
            return;
        }
        let found = self.changes.len();
        match (prior, planned) {
            (Cty::Object(_), Cty::Object(_)) => return self.fields(ty, prior, config, planned),
            (Cty::List(old), Cty::List(new)) if matches!(ty, Type::List(_)) => {
                for index in 0..old.len().max(new.len()) {
                    self.within(Segment::Index(index), |this| {
                        let (old, new) = (prior.item(index), planned.item(index));
                        this.compare(ty.item(0), old, config.item(index), new);
                    });
                }
            }
            (Cty::Map(old), Cty::Map(new)) => {
                for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                    self.within(Segment::Key(key.clone()), |this| {
                        let (old, new) = (prior.entry(key), planned.entry(key));
                        this.compare(ty.item(0), old, config.entry(key), new);
                    });
                }
            }
            (Cty::Typed(_), Cty::Typed(_)) => {
                self.untyped(&bridge::untyped(prior), &bridge::untyped(planned));
            }
            _ => {}
        }
        if self.changes.len() == found {
            self.record(prior.is_null(), planned.is_null(), false);
        }
    }

    fn fields(&mut self, ty: &Type, prior: &Cty, config: &Cty, planned: &Cty) {
        for (index, field) in ty.fields().iter().enumerate() {
            let (old, set, new) = (prior.item(index), config.item(index), planned.item(index));
            if old == new || (old.is_null() && new.is_null()) {
                continue;
            }
            self.within(Segment::Key(field.property.clone()), |this| match field.single_item() {
                _ if field.computed && set.is_null() => {
                    this.record(old.is_null(), new.is_null(), true)
                }
                _ if field.is_block() && old.is_zero() != new.is_zero() => {
                    this.record(old.is_zero(), new.is_zero(), false);
                }
                Some(item) if old.items().len() == 1 && new.items().len() == 1 => {
                    this.compare(item, old.item(0), set.item(0), new.item(0));
                }
                _ => this.compare(&field.ty, old, set, new),
            });
        }
    }

    fn untyped(&mut self, prior: &Value, planned: &Value) {
        let segments: Vec<Segment> = match (prior, planned) {
            _ if prior == planned => return,
            (Value::Array(old), Value::Array(new)) => {
                (0..old.len().max(new.len())).map(Segment::Index).collect()
            }
            (Value::Object(old), Value::Object(new)) => {
                Value::differing_keys(old, new).cloned().map(Segment::Key).collect()
            }
            _ => return self.record(prior.is_null(), planned.is_null(), false),
        };
        for segment in segments {
            let old = segment.child_of(prior).unwrap_or(&Value::Null);
            let new = segment.child_of(planned).unwrap_or(&Value::Null);
            self.within(segment, |this| this.untyped(old, new));
        }
    }
}
