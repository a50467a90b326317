//! One line of a plan: a field, what is done about it, and why.

use plumb_value::{Urn, Value};

use crate::FieldPath;

/// Values keep their secret marks; whoever shows them masks them. `None` is absent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Empty for the whole resource. It never reaches inside a secret.
    pub path: FieldPath,
    pub action: Action,
    pub reason: Reason,
    /// What the program said at the last apply.
    pub old: Option<Value>,
    /// What the program says now.
    pub new: Option<Value>,
    /// What the object had when it was last read or written.
    pub remote: Option<Value>,
    pub source: Source,
    /// The update sends the remote value, so that it does not undo the skip.
    pub held: bool,
    /// The resource that this follows from: the replaced one for [`Reason::DependencyReplaced`],
    /// and otherwise one that feeds this field and changes in the same run.
    pub cause: Option<Urn>,
    /// A rule's `note`, or the engine's own detail, such as which option forced a replacement.
    pub note: Option<String>,
    /// `new` is what a policy made of the program's value.
    pub remediated: bool,
}

/// Defines an enum with the names that plans use for it.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.as_str() == name)
            }
        }
    };
}

named! {
    /// From the mildest to the gravest. Only a whole resource is created or deleted.
    Action {
        Skip = "skip",
        Update = "update",
        Replace = "replace",
        Create = "create",
        Delete = "delete",
    }
}

named! {
    /// The closed list. Each names what was observed, not a guessed cause.
    Reason {
        /// The program differs from the last apply.
        ConfigChanged = "config_changed",
        /// The value is not known until another step has run.
        Unknown = "unknown",
        /// A replacement that another one causes.
        DependencyReplaced = "dependency_replaced",
        /// `--replace`, a taint or a replacement trigger.
        Forced = "forced",
        /// The provider wants a change that no value explains, or the last operation half failed.
        ProviderRequested = "provider_requested",
        /// The object differs from both the program and the last apply.
        RemoteChanged = "remote_changed",
        /// The object is gone.
        RemoteDeleted = "remote_deleted",
        /// The program changed to what the object already has.
        RemoteAlreadySet = "remote_already_set",
        /// The object has a value that the program never set.
        RemoteAddition = "remote_addition",
        /// The server filled in a value that the program leaves out.
        BackendDefault = "backend_default",
        /// The server, or the provider, spells the declared value differently.
        Normalized = "normalized",
        /// The server does not give the declared value back.
        NotReturned = "not_returned",
        /// `ignoreChanges` or `ignore_remote_changes` covers the difference.
        Ignored = "ignored",
    }
}

named! {
    /// What the verdict rests on.
    Source {
        /// A provider's rule, or its schema.
        ProviderRule = "provider_rule",
        ProjectRule = "project_rule",
        /// A resource option or a flag.
        Option = "option",
        /// The values alone.
        Observed = "observed",
    }
}

impl Entry {
    /// An observed entry without values.
    pub fn new(path: FieldPath, action: Action, reason: Reason) -> Self {
        Entry {
            path,
            action,
            reason,
            old: None,
            new: None,
            remote: None,
            source: Source::Observed,
            held: false,
            cause: None,
            note: None,
            remediated: false,
        }
    }

    /// An entry for the resource itself.
    pub fn whole(action: Action, reason: Reason) -> Self {
        Entry::new(FieldPath::default(), action, reason)
    }

    pub fn is_skip(&self) -> bool {
        self.action == Action::Skip
    }

    /// Among the entries of a refresh: someone changed the object since the last apply, and nobody
    /// asked to ignore it. A plan may still skip it.
    pub fn is_drift(&self) -> bool {
        matches!(
            self.reason,
            Reason::RemoteChanged | Reason::RemoteDeleted | Reason::RemoteAddition
        )
    }

    /// A declared value that came back absent or different, with no schema or rule to explain it.
    pub fn is_unkept(&self) -> bool {
        matches!(self.reason, Reason::Normalized | Reason::NotReturned)
            && self.source == Source::Observed
            && self.new.is_some()
            && self.note.is_none()
    }

    /// The project rule that would make plans skip this entry, as one line of YAML for an item of
    /// `plumb.drift`, beside its `type`. `None` where no rule can: none hides a change in the program.
    pub fn settling_rule(&self) -> Option<String> {
        let path = self.path.pattern().to_string().replace('\'', "''");
        let rule = match self.reason {
            _ if self.path.is_empty() => return None,
            Reason::RemoteChanged if self.is_reordering() => "keyed_lists",
            Reason::RemoteChanged | Reason::RemoteAddition if self.new.is_none() => {
                if self.path.enters_text() {
                    "ignore_remote_changes"
                } else {
                    "ignore_remote_additions"
                }
            }
            Reason::RemoteChanged | Reason::Normalized | Reason::NotReturned => {
                "ignore_remote_changes"
            }
            Reason::BackendDefault => "backend_defaults",
            _ => return None,
        };
        Some(format!("{rule}: [{{path: '{path}'}}]"))
    }

    fn is_reordering(&self) -> bool {
        let (Some(Value::Array(new)), Some(Value::Array(remote))) = (&self.new, &self.remote)
        else {
            return false;
        };
        let sorted = |items: &[Value]| {
            let mut texts: Vec<_> = items.iter().map(plumb_value::json::to_revealed_text).collect();
            texts.sort();
            texts
        };
        !self.path.enters_text() && sorted(new) == sorted(remote)
    }
}
