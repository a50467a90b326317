//! What a schema says that matters to drift.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::RuleSet;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Nothing is known of what is inside.
    #[default]
    Any,
    /// Text in which every byte counts, even if it holds JSON or YAML.
    Verbatim,
    Object(BTreeMap<String, (Role, Shape)>),
    List(Box<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>),
}

/// Who gives a field its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    #[default]
    Input,
    /// The server chooses one if the program does not.
    Defaulted,
    /// An input that is never given back.
    WriteOnly,
    /// Only the server does.
    Output,
}

/// What a provider says about one type of resource, without being asked for its whole schema.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The provider's own rules, which may be about other types too.
    pub rules: RuleSet,
    /// `None` leaves it to the package's schema, which is loaded only if a verdict depends on it.
    pub shape: Option<Arc<Shape>>,
    /// The stored outputs are the provider's exact state, so they go back to it untouched, and
    /// checked inputs are not checked again. Terraform's providers are so.
    pub exact_state: bool,
}

impl Profile {
    pub fn with_rules(rules: RuleSet) -> Self {
        Profile { rules, ..Profile::default() }
    }

    pub fn with_shape(shape: Shape) -> Self {
        Profile { shape: Some(Arc::new(shape)), ..Profile::default() }
    }

    pub fn with_exact_state(self) -> Self {
        Profile { exact_state: true, ..self }
    }
}

impl Shape {
    /// A key that an object's schema lacks counts as an output.
    pub fn field(&self, key: &str) -> (Role, &Shape) {
        match self {
            Shape::Object(fields) => {
                fields.get(key).map_or((Role::Output, &Shape::Any), |(role, shape)| (*role, shape))
            }
            Shape::Map(item) => (Role::Input, item),
            _ => (Role::Input, &Shape::Any),
        }
    }

    pub fn item(&self) -> &Shape {
        match self {
            Shape::List(item) | Shape::Set(item) => item,
            _ => &Shape::Any,
        }
    }
}
