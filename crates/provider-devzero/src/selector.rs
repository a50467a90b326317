//! Ways to pick Kubernetes objects.

use std::collections::BTreeMap;

use plumb_provider_sdk::{Choice, Data};

/// Picks what has all of these labels and meets all of these requirements.
#[derive(Clone, Data)]
pub(crate) struct LabelSelector {
    /// Labels with exactly these values.
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<LabelSelectorRequirement>,
}

/// A requirement on one label.
#[derive(Clone, Data)]
pub(crate) struct LabelSelectorRequirement {
    /// The label.
    key: String,
    operator: Operator,
    /// What the operator compares the label's value with.
    values: Vec<String>,
}

/// How a label is compared.
#[derive(Clone, Copy, Choice)]
#[choice(case = "PascalCase", wire_prefix = "LABEL_SELECTOR_OPERATOR_")]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

/// Picks by name.
#[derive(Clone, Data)]
pub(crate) struct NamePattern {
    /// A regular expression.
    pattern: Option<String>,
    /// Its flags, such as `i`.
    flags: Option<String>,
}
