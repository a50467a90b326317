//! All that bears on a verdict beside the values.

use plumb_drift::{Profile, Rule, RuleKind, RuleSet, Shape, Source};
use plumb_value::PropertyPath;

use crate::kubernetes;
use crate::values::Likeness;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Guide<'a> {
    /// The project's first, so that its notes are the ones shown.
    pub(crate) rules: Vec<(Source, &'a Rule)>,
    pub(crate) learn: bool,
    pub(crate) exact_state: bool,
    pub(crate) likeness: Likeness,
    pub shape: &'a Shape,
    /// The `ignoreChanges` option.
    pub ignore_changes: &'a [PropertyPath],
    /// The last operation half failed, so a value that looks set may not have taken effect.
    pub unfinished: bool,
    /// The provider's configuration changed, and with it perhaps its defaults.
    pub reconfigured: bool,
}

impl<'a> Guide<'a> {
    pub fn new(project: &'a RuleSet, profile: &'a Profile, type_token: &str, name: &str) -> Self {
        let own = || project.matching(type_token, name).map(|item| (Source::ProjectRule, item));
        let inherit = own().all(|(_, item)| item.inherit);
        let inherited = profile.rules.matching(type_token, name).filter(|_| inherit);
        let (mut rules, mut learn) = (Vec::new(), true);
        for (source, item) in own().chain(inherited.map(|item| (Source::ProviderRule, item))) {
            rules.extend(item.rules.iter().map(|rule| (source, rule)));
            learn &= item.learn;
        }
        Guide {
            rules,
            learn,
            exact_state: profile.exact_state,
            likeness: Likeness {
                has_quantities: kubernetes::serves(type_token, profile.shape.as_deref()),
            },
            shape: profile.shape.as_deref().unwrap_or(&Shape::Any),
            ignore_changes: &[],
            unfinished: false,
            reconfigured: false,
        }
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// Whether an update could undo what a rule says to leave alone.
    pub fn holds_values(&self) -> bool {
        self.rules.iter().any(|(_, rule)| {
            matches!(
                rule.kind,
                RuleKind::IgnoreRemoteAdditions { .. } | RuleKind::IgnoreRemoteChanges
            )
        })
    }

    /// The rules that start exactly here.
    pub(crate) fn rules_at(&self, path: &PropertyPath) -> impl Iterator<Item = (Source, &'a Rule)> {
        let starts_here =
            |rule: &Rule| rule.path.value.0.len() == path.0.len() && rule.path.value.contains(path);
        self.rules.iter().copied().filter(move |(_, rule)| starts_here(rule))
    }
}
