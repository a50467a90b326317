use plumb_value::{Number, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// `|`
    Literal,
    /// `>`
    Folded,
}

/// A scalar as it was written. It has no type until a declaration or `resolve` gives it one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar<'a> {
    /// Without quotes, and with escapes and line folding applied.
    pub text: &'a str,
    pub style: Style,
    pub tag: Option<&'a str>,
}

impl<'a> Scalar<'a> {
    /// `text` as if it were written with no quotes.
    pub fn plain(text: &'a str) -> Self {
        Scalar { text, style: Style::Plain, tag: None }
    }

    /// Whether only the look of the text says what this is: it has neither quotes nor a tag.
    pub fn is_untyped(&self) -> bool {
        self.style == Style::Plain && self.tag.is_none()
    }

    pub fn is_null(&self) -> bool {
        self.may_be_other_than_string() && is_null(self.text)
    }

    /// The value that Pulumi's YAML library gives it, except that a number keeps all its digits.
    /// `yes`, `on` and dates are strings; `0644` is octal.
    pub fn resolve(&self) -> Value {
        self.non_string().unwrap_or_else(|| self.text.into())
    }

    /// The null, boolean or number that it [resolves](Scalar::resolve) to, if it is not a string.
    pub fn non_string(&self) -> Option<Value> {
        match self.text {
            _ if !self.may_be_other_than_string() => None,
            "true" | "True" | "TRUE" => Some(true.into()),
            "false" | "False" | "FALSE" => Some(false.into()),
            ".nan" | ".NaN" | ".NAN" => Some(f64::NAN.into()),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY.into()),
            "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY.into()),
            text if is_null(text) => Some(Value::Null),
            text => number(text).map(Value::Number),
        }
    }

    /// Whether the text can be what a standard tag says that it is.
    pub(crate) fn fits_tag(&self) -> bool {
        match self.tag {
            Some("!!null") => self.is_null(),
            Some("!!bool") => matches!(self.non_string(), Some(Value::Bool(_))),
            Some("!!int") => matches!(self.non_string(), Some(Value::Number(n)) if n.is_integer()),
            Some("!!float") => matches!(self.non_string(), Some(Value::Number(_))),
            Some("!!seq" | "!!map") => false,
            _ => true,
        }
    }

    fn may_be_other_than_string(&self) -> bool {
        self.is_untyped() || matches!(self.tag, Some("!!null" | "!!bool" | "!!int" | "!!float"))
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn number(text: &str) -> Option<Number> {
    let digits = match text.as_bytes().first()? {
        b'0'..=b'9' | b'+' | b'-' => text.replace('_', ""),
        b'.' => text.to_owned(),
        _ => return None,
    };
    // What overflows a double stays a string, as a commit hash such as `12e4567` needs.
    prefixed_integer(&digits)
        .or_else(|| digits.parse().ok().filter(|number: &Number| number.to_f64().is_finite()))
}

/// A binary, octal or hexadecimal integer of at most 64 bits.
fn prefixed_integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.strip_prefix('0')?.as_bytes() {
        [b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'b' | b'B', ..] => (2, &unsigned[2..]),
        _ => (8, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    format!("{sign}{}", u64::from_str_radix(digits, radix).ok()?).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_resolve_as_in_go_yaml_but_keep_their_digits() {
        for (text, expected) in [
            ("0", "0"),
            ("0644", "420"),
            ("00419", "419"),
            ("-0x1F", "-31"),
            ("0o17", "15"),
            ("0b101", "5"),
            ("1_000", "1000"),
            ("+1.50", "1.5"),
            (".5", "0.5"),
            ("1.", "1"),
            ("1e3", "1000"),
            ("7100234455.99001201234567", "7100234455.99001201234567"),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
        ] {
            let resolved = Scalar::plain(text).resolve();
            assert_eq!(resolved.as_number().unwrap().to_string(), expected, "{text}");
        }
    }

    #[test]
    fn words_dates_and_versions_are_strings() {
        for text in
            ["yes", "off", "tRue", "2024-01-02", "1.2.3", "1:30", "0x", "12e4567", "-", ".", "inf"]
        {
            assert_eq!(Scalar::plain(text).resolve(), text.into());
        }
    }

    #[test]
    fn quotes_and_tags_decide_before_the_look() {
        let scalar = |style, tag| Scalar { text: "12", style, tag }.resolve();
        assert_eq!(scalar(Style::DoubleQuoted, None), "12".into());
        assert_eq!(scalar(Style::Plain, Some("!!str")), "12".into());
        assert_eq!(scalar(Style::DoubleQuoted, Some("!!int")), 12.into());
    }
}
