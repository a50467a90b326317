//! The parts of a check that need the whole program.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_model::Registered;
use plumb_value::{PropertyMap, Urn};

use crate::Linked;
use crate::conceal::Concealed;
use crate::datum::Datum;
use crate::eval::Product;
use crate::link::Target;
use crate::syntax::Mention;

/// Each search for a near name looks at every name of the program.
const MAX_SUGGESTIONS: usize = 50;

#[derive(Default)]
pub(crate) struct Findings {
    declared_urns: BTreeMap<Urn, usize>,
    /// The text that schemas say is secret, by item.
    secrets: BTreeMap<usize, Vec<Span>>,
    problems: Diagnostics,
}

impl Findings {
    /// The value that an item has during the check. A resource's outputs are all unknown.
    pub fn note(
        &mut self,
        program: &Linked,
        item: usize,
        product: Product,
        secrets: Vec<Span>,
    ) -> Datum {
        if !secrets.is_empty() {
            self.secrets.insert(item, secrets);
        }
        let (registration, planned) = match product {
            Product::Value(value) => return value,
            Product::Output(_) => return Datum::default(),
            Product::Resource(registration, planned) => (registration, planned),
        };
        let urn = Urn::new(
            &program.settings.stack,
            &program.settings.project,
            registration.options.parent.as_ref(),
            registration.type_token.as_str(),
            &registration.name,
        );
        if planned.has_certain_urn {
            self.claim(program, item, &urn);
        }
        planned.into_datum(Registered {
            urn,
            id: None,
            outputs: PropertyMap::new(),
            incomplete: true,
        })
    }

    fn claim(&mut self, program: &Linked, item: usize, urn: &Urn) {
        let items = &program.template.items;
        match self.declared_urns.entry(urn.clone()) {
            Entry::Vacant(vacant) => drop(vacant.insert(item)),
            Entry::Occupied(taken) => {
                let place = &items[*taken.get()].span;
                let message = format!("the resource at {place} also has the URN `{urn}`");
                let problem = Diagnostic::error(message).at(items[item].span.clone());
                self.problems.push(problem.with_hint("give one of them another `name`"));
            }
        }
    }

    pub fn conclude(mut self, program: &Linked) -> Diagnostics {
        let concealed = Concealed::find(program, self.secrets);
        self.problems.extend(program.problems.iter().cloned());
        let mut nearest: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        let mentions = program.template.mentions.iter().zip(&program.targets);
        for (mention, _) in mentions.filter(|(_, target)| matches!(target, Target::Missing)) {
            let name = &*mention.name;
            if nearest.len() < MAX_SUGGESTIONS {
                nearest.entry(name).or_insert_with(|| plumb_diag::nearest(name, program.names()));
            }
            let is_secret = mention.embedded && concealed.covers(&mention.span);
            self.problems.push(missing(mention, nearest.get(name).copied().flatten(), is_secret));
        }
        concealed.apply();
        self.problems
    }
}

fn missing(mention: &Mention, nearest: Option<&str>, is_secret: bool) -> Diagnostic {
    let name = &mention.name;
    let message = match is_secret {
        true => "this secret mentions a name that no resource, variable or config key has".into(),
        false => format!("there is no resource, variable or config key named `{name}`"),
    };
    let hint = match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if is_secret => "write `$${` for a plain `${`".into(),
        None if mention.embedded => format!(
            "declare it, set it with `plumb config set`, or write `$${{{name}}}` to keep the text"
        ),
        None => "declare it, or set it with `plumb config set`".into(),
    };
    Diagnostic::error(message).at(mention.span.clone()).with_hint(hint)
}
