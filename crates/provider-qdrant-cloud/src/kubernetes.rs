//! The Kubernetes settings of hybrid clusters and environments.

use plumb_provider_sdk::{Check, Choice, Data};

use crate::rules::given;

#[derive(Clone, Data)]
pub struct KeyValue {
    /// A Kubernetes qualified name.
    key: String,
    /// Its value.
    value: String,
}

#[derive(Clone, Data)]
#[data(check = Self::check)]
pub struct Toleration {
    /// The taint's key. Without one, every taint matches.
    key: Option<String>,
    /// How the value is matched. Unset means equality.
    operator: Option<TolerationOperator>,
    /// The taint's value.
    value: Option<String>,
    /// The taint's effect. Unset matches all.
    effect: Option<TolerationEffect>,
    /// How long a pod stays on a node after it is tainted. Unset means for ever.
    toleration_seconds: Option<u64>,
}

impl Toleration {
    fn check(&self, check: &mut Check) {
        let exists = matches!(self.operator, Some(TolerationOperator::Exists));
        let has_value = given(&self.value).is_some();
        let cause = "must not be set when the operator is TOLERATION_OPERATOR_EXISTS";
        check.require(!(exists && has_value), &["value", "operator"], cause);
        let cause = "is needed unless the operator is TOLERATION_OPERATOR_EXISTS";
        check.require(exists || has_value, &["value", "operator"], cause);
        check.require(exists || given(&self.key).is_some(), &["key", "operator"], cause);
        check.require(
            self.toleration_seconds.unwrap_or(0) == 0
                || matches!(self.effect, Some(TolerationEffect::NoExecute)),
            &["toleration_seconds", "effect"],
            "needs the effect TOLERATION_EFFECT_NO_EXECUTE",
        );
        if self.toleration_seconds == Some(0) {
            check.warn("toleration_seconds", "is 0, which counts as unset");
        }
    }
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "TOLERATION_OPERATOR_")]
enum TolerationOperator {
    Exists = 1,
    Equal = 2,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "TOLERATION_EFFECT_")]
enum TolerationEffect {
    NoSchedule = 1,
    PreferNoSchedule = 2,
    NoExecute = 3,
}

#[derive(Clone, Data)]
pub struct TopologySpreadConstraint {
    /// By how many pods two domains may differ.
    #[field(min = 1)]
    max_skew: i32,
    /// The node label that names a domain.
    #[field(min = 1)]
    topology_key: String,
    /// What to do with a pod that would break the constraint.
    when_unsatisfiable: Option<WhenUnsatisfiable>,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "TOPOLOGY_SPREAD_CONSTRAINT_WHEN_UNSATISFIABLE_")]
enum WhenUnsatisfiable {
    DoNotSchedule = 1,
    ScheduleAnyway = 2,
}

#[derive(Clone, Data)]
pub struct SecretKeyRef {
    /// The name of a Kubernetes secret.
    #[field(wire = "name", min = 1, max = 253)]
    secret_name: String,
    /// The key within that secret.
    #[field(wire = "key", min = 1, max = 1024)]
    secret_key: String,
}
