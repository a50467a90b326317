//! One field of a struct. Each setting of `#[field(…)]` is a method here.

use plumb_value::Value;

use super::{Data, Kind, Protocol};

/// How Terraform writes a field that holds objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Attribute,
    Block,
    SingleBlock,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) rust_name: &'static str,
    /// Pulumi's name, which is also its key in property values.
    pub(crate) name: &'static str,
    pub(crate) terraform: &'static str,
    pub(crate) about: &'static str,
    pub(crate) kind: Kind,
    /// Whether Rust's type has a value for "left out".
    pub(crate) is_optional_type: bool,
    pub(crate) form: Form,
    /// For Pulumi and for Terraform.
    pub(crate) defaults: [Option<Value>; 2],
    /// That of the protocol in use.
    pub(crate) default: Option<Value>,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
    pub(crate) output: bool,
    pub(crate) defaulted: bool,
    /// A drift rule says that the service fills it in.
    pub(crate) has_backend_default: bool,
    pub(crate) stable: bool,
    pub(crate) once: bool,
    pub(crate) secret: bool,
    pub(crate) unmarked_in_terraform: bool,
    pub(crate) replace: bool,
    pub(crate) identity: bool,
    pub(crate) local: bool,
    pub(crate) exact: bool,
    pub(crate) set: bool,
    pub(crate) required: bool,
    pub(crate) unsent: bool,
    pub(crate) key: Option<&'static str>,
    pub(crate) env: Option<&'static str>,
    pub(crate) same: Option<fn(&str, &str) -> bool>,
    pub(crate) equal: Option<fn(&Value, &Value) -> bool>,
    pub(crate) deprecated: Option<&'static str>,
    pub(crate) refused: Option<&'static str>,
    pub(crate) only: Option<Protocol>,
    pub(crate) wire: Option<&'static str>,
}

/// Methods that turn on the member of their own name.
macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Self {
            Field { $name: true, ..self }
        }
    )*};
}

/// Methods that fill in the member of their own name.
macro_rules! options {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            Field { $name: Some($name), ..self }
        }
    )*};
}

impl Field {
    #[doc(hidden)]
    pub fn new<T: Data>(rust_name: &'static str, name: &'static str, about: &'static str) -> Self {
        Field {
            rust_name,
            name,
            terraform: rust_name,
            about,
            kind: T::kind(),
            is_optional_type: T::OPTIONAL,
            form: Form::Attribute,
            defaults: [None, None],
            default: None,
            min: None,
            max: None,
            output: false,
            defaulted: false,
            has_backend_default: false,
            stable: false,
            once: false,
            secret: false,
            unmarked_in_terraform: false,
            replace: false,
            identity: false,
            local: false,
            exact: false,
            set: false,
            required: !T::OPTIONAL,
            unsent: false,
            key: None,
            env: None,
            same: None,
            equal: None,
            deprecated: None,
            refused: None,
            only: None,
            wire: None,
        }
    }

    switches! {
        /// The service sets it, and all beneath it.
        output,
        /// The service chooses a value when the user does not. That value is no change, and updates
        /// send it back.
        defaulted,
        /// An output that no update changes, so plans know it.
        stable,
        /// The service returns it once or never, so the stored value is kept when an answer lacks it.
        once,
        /// Encrypted in Pulumi's state, sensitive in Terraform's, and masked in errors.
        secret,
        /// A secret that Terraform's schema does not call sensitive, for configurations that put it
        /// in plain outputs. With `PLUMB_MARK_SECRETS=true`, which plumb sets, the schema does.
        unmarked_in_terraform,
        /// A change replaces the resource.
        replace,
        /// Part of the key by which the service knows the object. A change replaces the resource, and a
        /// replacement under the same key deletes first.
        identity,
        /// It lives in the state alone. Changing nothing else calls nothing.
        local,
        /// The service tells zero, `false` and `""` from unset.
        exact,
        /// The order of this list is no change.
        set,
        /// For a list or a map, which may otherwise be left out.
        required,
        /// [`to_wire`](crate::to_wire) and [`from_wire`](crate::from_wire) leave it out.
        unsent,
    }

    options! {
        /// A list whose elements are known by this field of theirs, in any order.
        key: &'static str,
        /// A setting that is left out comes from this environment variable.
        env: &'static str,
        /// Says whether two different strings mean the same.
        same: fn(&str, &str) -> bool,
        /// The same for any value but a list, a map or a struct. It gets the one that was found,
        /// and then the one that is wanted.
        equal: fn(&Value, &Value) -> bool,
        /// Setting it gives this warning.
        deprecated: &'static str,
        /// Setting it is an error with this hint. State that holds it still loads.
        refused: &'static str,
        /// The other protocol does not have it.
        only: Protocol,
        /// Its key in [`to_wire`](crate::to_wire) and [`from_wire`](crate::from_wire).
        wire: &'static str,
    }

    /// Terraform's name, if not Rust's.
    pub fn terraform(self, terraform: &'static str) -> Self {
        Field { terraform, ..self }
    }

    /// A Terraform block. One that holds a single struct is a list of at most one.
    pub fn block(self) -> Self {
        Field { form: Form::Block, ..self }
    }

    /// A Terraform block that is an object, not a list.
    pub fn single_block(self) -> Self {
        Field { form: Form::SingleBlock, ..self }
    }

    /// The value of a field that is left out of an object that is not.
    pub fn default(self, value: impl Data) -> Self {
        Field { defaults: [Some(value.to_value()), Some(value.to_value())], ..self }
    }

    pub fn pulumi_default(mut self, value: impl Data) -> Self {
        self.defaults[Protocol::Pulumi as usize] = Some(value.to_value());
        self
    }

    pub fn terraform_default(mut self, value: impl Data) -> Self {
        self.defaults[Protocol::Terraform as usize] = Some(value.to_value());
        self
    }

    /// The least number, or the least length of a string, list or map.
    pub fn min(self, min: impl Into<f64>) -> Self {
        Field { min: Some(min.into()), ..self }
    }

    /// The greatest number, or the greatest length of a string, list or map.
    pub fn max(self, max: impl Into<f64>) -> Self {
        Field { max: Some(max.into()), ..self }
    }

    /// The field as one protocol has it, with all that its settings imply filled in.
    pub(super) fn resolved(&self, protocol: Protocol, in_output: bool) -> Field {
        let output = self.output || in_output;
        let default = self.defaults[protocol as usize].clone().filter(|_| !output);
        let may_be_omitted =
            output || self.defaulted || default.is_some() || self.env.or(self.refused).is_some();
        Field {
            kind: self.kind.resolved(protocol, output),
            required: self.required && !may_be_omitted,
            replace: (self.replace || self.identity) && !output,
            stable: self.stable || self.once,
            output,
            default,
            ..self.clone()
        }
    }

    pub(crate) fn name_in(&self, protocol: Protocol) -> &'static str {
        if protocol == Protocol::Pulumi { self.name } else { self.terraform }
    }

    /// Its bounds in words.
    pub(crate) fn range(&self) -> Option<String> {
        Some(match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => format!("exactly {min}"),
            (Some(min), Some(max)) => format!("from {min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, max) => format!("at most {}", max?),
        })
    }

    pub(crate) fn is_unordered(&self) -> bool {
        self.set || self.key.is_some()
    }

    /// The field of its elements by which a keyed list knows them.
    pub(crate) fn key_field(&self) -> Option<&Field> {
        self.kind.structure()?.by_rust_name(self.key?)
    }

    /// Whether it is the user's to set, and counts in a diff.
    pub(crate) fn is_input(&self) -> bool {
        !self.output && self.refused.is_none()
    }
}
