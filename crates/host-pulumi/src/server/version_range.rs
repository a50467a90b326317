//! Version ranges in the notation of Pulumi's `requiredPulumiVersion`.

use std::cmp::Ordering;

use plumb_model::parse_version;
use semver::Version;

/// `||` separates alternatives, and spaces separate conditions such as `>=3.2.0`, `!3.5.1` or `3.x`.
pub(super) fn admits(range: &str, version: &str) -> Result<bool, String> {
    let version = parse_version(version)?;
    let mut admitted = false;
    for alternative in range.split("||") {
        let (mut rest, mut holds) = (alternative.trim(), true);
        while !rest.is_empty() {
            let after_operator = rest.trim_start_matches(['<', '>', '=', '!']);
            let operator = &rest[..rest.len() - after_operator.len()];
            let operand = after_operator.trim_start();
            let (bound, after) = operand.split_once(' ').unwrap_or((operand, ""));
            holds &= satisfies(operator, compare(&version, bound)?)?;
            rest = after.trim_start();
        }
        admitted |= holds;
    }
    Ok(admitted)
}

fn compare(version: &Version, bound: &str) -> Result<Ordering, String> {
    let fixed = bound.trim_end_matches(".x");
    let given = parse_version(fixed)?;
    Ok(match fixed.matches('.').count() {
        _ if fixed == bound => version.cmp_precedence(&given),
        0 => version.major.cmp(&given.major),
        _ => (version.major, version.minor).cmp(&(given.major, given.minor)),
    })
}

fn satisfies(operator: &str, order: Ordering) -> Result<bool, String> {
    match operator {
        "" | "=" | "==" => Ok(order.is_eq()),
        "!" | "!=" => Ok(order.is_ne()),
        "<" => Ok(order.is_lt()),
        "<=" => Ok(order.is_le()),
        ">" => Ok(order.is_gt()),
        ">=" => Ok(order.is_ge()),
        _ => Err(format!("`{operator}` is not a comparison")),
    }
}

#[cfg(test)]
mod tests {
    use super::admits;

    #[test]
    fn ranges_combine_conditions_alternatives_and_wildcards() {
        for range in ["", ">=3.0.0", ">= 3.1.0 <4.0.0", "<2.0.0 || 3.x", "3.5.x", "!3.5.0"] {
            assert_eq!(admits(range, "3.5.1"), Ok(true), "{range}");
        }
        for range in [">3.5.1", ">=3.0.0 !3.5.1", "2.x || >3.5.x"] {
            assert_eq!(admits(range, "3.5.1"), Ok(false), "{range}");
        }
        assert!(admits("^3.0.0", "3.5.1").is_err() && admits("=>3.0.0", "3.5.1").is_err());
    }

    #[test]
    fn fuzzed_ranges_are_judged_or_refused() {
        plumb_fuzz::text(3000, &[">= 3.1.0 <4.0.0 || 2.x", "!3.5.x ==3.0.0-rc.1"], |range| {
            admits(range, "3.5.1").is_ok()
        });
    }
}
