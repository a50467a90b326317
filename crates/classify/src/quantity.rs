//! Kubernetes quantities, which a server gives back in a spelling of its own.

use plumb_value::Value;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Whether both are the same amount, as `0.5` and `500m` or `1024Mi` and `1Gi` are.
pub fn same_quantity(a: &Value, b: &Value) -> bool {
    let amount = |value: &Value| match value.reveal() {
        Value::String(text) => billionths(text),
        Value::Number(number) => billionths(&number.to_string()),
        _ => None,
    };
    amount(a).is_some_and(|a| Some(a) == amount(b))
}

fn billionths(text: &str) -> Option<i128> {
    let is_suffix = |it: char| !it.is_ascii_digit() && !"+-.".contains(it);
    let (number, suffix) = text.split_at(text.find(is_suffix).unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let place = |units: &[&str]| units.iter().position(|unit| *unit == suffix);
    let (factor, exponent) = match (place(&DECIMAL), place(&BINARY)) {
        (Some(place), _) => (1, 3 * place as i64),
        (_, Some(place)) => (1 << (10 * (place + 1)), 9),
        _ => (1, 9 + i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?)),
    };
    let digits = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(factor)?;
    let exponent = exponent - fraction.len() as i64;
    let scale = 10i128.checked_pow(exponent.unsigned_abs().try_into().ok()?)?;
    if exponent >= 0 {
        digits.checked_mul(scale)
    } else {
        (digits % scale == 0).then(|| digits / scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_amount_are_the_same_and_nothing_else_is() {
        let same = |a: &str, b: &str| same_quantity(&a.into(), &b.into());
        for (a, b) in
            [("0.5", "500m"), ("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), ("1e3", "1k"), ("1E", "1e18")]
        {
            assert!(same(a, b), "{a} {b}");
        }
        for (a, b) in [
            ("1G", "1Gi"),
            ("1m", "1M"),
            ("", ""),
            ("m", "0"),
            ("1.2.3", "1.2.3"),
            ("1e99", "1e98"),
        ] {
            assert!(!same(a, b), "{a} {b}");
        }
        assert!(same_quantity(&0.25.into(), &"250m".into()));
    }
}
