//! Terraform's version constraints.

use std::cmp::Ordering;

use plumb_model::parse_version;
use semver::Version;

/// Comma-separated conditions, such as `~> 3.1, != 3.4.0`. A bare version is exact.
#[derive(Debug, Default)]
pub(crate) struct Constraint(Vec<Condition>);

#[derive(Debug)]
struct Condition {
    operator: &'static str,
    version: Version,
    /// How many of the three numbers were written.
    parts: usize,
}

impl Constraint {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let condition = |text: &str| {
            let text = text.trim();
            let (operator, rest) = ["~>", ">=", "<=", "!=", ">", "<", "="]
                .into_iter()
                .find_map(|operator| Some((operator, text.strip_prefix(operator)?)))
                .unwrap_or(("=", text));
            Ok(Condition {
                operator,
                version: parse_version(rest)?,
                parts: rest.split('.').count(),
            })
        };
        text.split(',').map(condition).collect::<Result<_, String>>().map(Constraint)
    }

    /// The one version that is allowed, if one is named.
    pub(crate) fn exact(&self) -> Option<&Version> {
        let named = self.0.iter().find(|condition| condition.operator == "=");
        named.map(|condition| &condition.version).filter(|version| self.allows(version))
    }

    /// A prerelease is allowed only when it is asked for exactly.
    pub(crate) fn allows(&self, version: &Version) -> bool {
        (version.pre.is_empty() || self.0.iter().any(|condition| condition.operator == "="))
            && self.0.iter().all(|condition| condition.allows(version))
    }
}

impl Condition {
    fn allows(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        match self.operator {
            "~>" => {
                order != Ordering::Less
                    && version.major == self.version.major
                    && (self.parts < 3 || version.minor == self.version.minor)
            }
            ">=" => order.is_ge(),
            "<=" => order.is_le(),
            "!=" => order.is_ne(),
            ">" => order.is_gt(),
            "<" => order.is_lt(),
            _ => order.is_eq(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_select_as_terraforms_do() {
        let versions = ["2.9.0", "3.0.0", "3.1.4", "3.2.0", "3.3.0-rc1", "4.0.0"];
        for (constraint, expected) in [
            ("3", "3.0.0"),
            ("v3.1.4", "3.1.4"),
            ("~> 3.1", "3.1.4 3.2.0"),
            ("~> 3.1.0", "3.1.4"),
            (">= 3, < 4, != 3.1.4", "3.0.0 3.2.0"),
            ("3.3.0-rc1", "3.3.0-rc1"),
        ] {
            let parsed = Constraint::parse(constraint).unwrap();
            let allowed = versions.into_iter().filter(|text| parsed.allows(&text.parse().unwrap()));
            assert_eq!(allowed.collect::<Vec<_>>().join(" "), expected, "{constraint}");
        }
        assert!(Constraint::parse("newest").is_err());
    }

    #[test]
    fn fuzzed_constraints_allow_the_version_that_they_name() {
        let version = Version::new(3, 1, 4);
        plumb_fuzz::text(5000, &["~> 3.1", ">= 3, < 4, != v3.1.4", "=3.3.0-rc1+a"], |text| {
            let Ok(parsed) = Constraint::parse(text) else { return false };
            if let Some(exact) = parsed.exact() {
                assert!(!parsed.allows(&version) || exact.cmp_precedence(&version).is_eq());
            }
            true
        });
    }
}
