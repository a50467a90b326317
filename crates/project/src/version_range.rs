//! Ranges as Pulumi reads them, which differ from Cargo's: a space is "and", `||` is "or", `x` is
//! a wildcard, a bare version is exact, and there is no `^` or `~`.

use std::cmp::Ordering;

use semver::Version;

/// Alternatives, each a list of conditions.
#[derive(Clone, Debug)]
pub struct VersionRange(Vec<Vec<Condition>>);

#[derive(Clone, Debug)]
struct Condition {
    allowed: &'static [Ordering],
    version: Version,
    /// How many parts come before a wildcard.
    fixed_parts: Option<usize>,
}

impl VersionRange {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(conditions).collect::<Option<_>>().map(VersionRange)
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|all| all.iter().all(|condition| condition.holds(version)))
    }
}

fn conditions(text: &str) -> Option<Vec<Condition>> {
    use Ordering::{Equal, Greater, Less};
    let mut conditions = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (operator, after) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
        let (written, after) = after.split_once(' ').unwrap_or((after, ""));
        let allowed: &[Ordering] = match operator.trim() {
            "" | "=" | "==" => &[Equal],
            "!" | "!=" => &[Less, Greater],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            _ => return None,
        };
        let (version, fixed_parts) = match written.split('.').collect::<Vec<_>>()[..] {
            [major, "x"] | [major, "x", "x"] => (Version::new(major.parse().ok()?, 0, 0), Some(1)),
            [major, minor, "x"] => {
                (Version::new(major.parse().ok()?, minor.parse().ok()?, 0), Some(2))
            }
            _ => (Version::parse(written).ok()?, None),
        };
        conditions.push(Condition { allowed, version, fixed_parts });
        rest = after.trim_start();
    }
    (!conditions.is_empty()).then_some(conditions)
}

impl Condition {
    fn holds(&self, version: &Version) -> bool {
        let bound = &self.version;
        self.allowed.contains(&match self.fixed_parts {
            Some(parts) => {
                [version.major, version.minor][..parts].cmp(&[bound.major, bound.minor][..parts])
            }
            None => version.cmp_precedence(bound),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_pulumi_reads_them() {
        let holds =
            |text| VersionRange::parse(text).map(|range| range.contains(&Version::new(3, 260, 0)));
        for text in [
            "3.260.0",
            ">=3.100.0 <4.0.0",
            ">= 3.0.0",
            "3.x",
            "<=3.260.x",
            "<2.0.0 || >3.1.0",
            "!3.1.0",
        ] {
            assert_eq!(holds(text), Some(true), "{text}");
        }
        for text in ["3.100.0", ">3.x", ">=3.0.0 !=3.260.0", "3.259.x", "<3.260.0-alpha"] {
            assert_eq!(holds(text), Some(false), "{text}");
        }
        for text in ["^3.0.0", "3", "latest", ">=3.0.0 ||", ">=3.0.0, <4.0.0"] {
            assert_eq!(holds(text), None, "{text}");
        }
    }
}
