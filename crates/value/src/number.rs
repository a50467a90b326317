use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::BigDecimal;

/// Bounds the text that one number can expand to.
const MAX_DIGITS: usize = 4096;

/// A number that keeps every digit it was given.
///
/// Each value has one representation, so equality never depends on where a number came from.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    Int(i64),
    /// Stands for its shortest decimal spelling.
    Float(f64),
    /// Plain decimal text that neither of the others can hold.
    Big(Arc<str>),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("not a number")]
    Malformed,
    #[error("a number may have at most {MAX_DIGITS} digits, counting those that its exponent adds")]
    TooLarge,
}

impl Number {
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Int(int) => Some(int),
            _ => None,
        }
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Int(int) => *int as f64,
            Repr::Float(float) => *float,
            Repr::Big(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    /// The double that reads back as this very number, if there is one.
    pub fn as_exact_f64(&self) -> Option<f64> {
        let float = self.to_f64();
        (Number::from(float) == *self).then_some(float)
    }

    pub fn is_finite(&self) -> bool {
        !matches!(self.0, Repr::Float(float) if !float.is_finite())
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Int(_) => true,
            Repr::Float(float) => float.fract() == 0.0,
            Repr::Big(text) => !text.contains('.'),
        }
    }
}

impl From<i64> for Number {
    fn from(int: i64) -> Self {
        Number(Repr::Int(int))
    }
}

impl From<f64> for Number {
    fn from(float: f64) -> Self {
        const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
        if float.fract() != 0.0 {
            Number(Repr::Float(float))
        } else if float.abs() <= EXACT_INTEGERS {
            Number(Repr::Int(float as i64))
        } else {
            Number(float.to_string().parse().map_or(Repr::Float(float), Repr::Int))
        }
    }
}

/// Reads decimal text, with an optional fraction and exponent.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        if let Ok(int) = text.parse::<i64>() {
            return Ok(Number(Repr::Int(int)));
        }
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
            return Err(NumberError::Malformed);
        }
        let float: f64 = text.parse().map_err(|_| NumberError::Malformed)?;
        if text.len() > MAX_DIGITS {
            return Err(NumberError::TooLarge);
        }
        let decimal = BigDecimal::from_str(text).map_err(|_| NumberError::TooLarge)?.normalized();
        if decimal.fractional_digit_count().unsigned_abs() + decimal.digits() > MAX_DIGITS as u64 {
            return Err(NumberError::TooLarge);
        }
        let plain = decimal.to_plain_string();
        Ok(Number(match plain.parse() {
            Ok(int) => Repr::Int(int),
            Err(_) if float.to_string() == plain => Repr::Float(float),
            Err(_) => Repr::Big(plain.into()),
        }))
    }
}

/// Plain decimal text with no exponent; `NaN`, `inf` and `-inf` otherwise.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Int(int) => int.fmt(f),
            Repr::Float(float) => float.fmt(f),
            Repr::Big(text) => text.fmt(f),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// NaN equals itself here; otherwise a resource holding one would never converge.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Int(a), Repr::Int(b)) => a == b,
            (Repr::Float(a), Repr::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Repr::Big(a), Repr::Big(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Number {}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        let exact = |number: &Number| BigDecimal::from_str(&number.to_string()).ok();
        self.to_f64().total_cmp(&other.to_f64()).then_with(|| exact(self).cmp(&exact(other)))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        assert_eq!(number("1.0"), Number::from(1));
        assert_eq!(number("1e3"), Number::from(1000.0));
        assert_eq!(number("0.70"), Number::from(0.7));
        assert_eq!(number("1e18"), Number::from(1e18));
        assert_eq!(number("1e30"), Number::from(1e30));
        assert_eq!(Number::from(f64::NAN), Number::from(f64::NAN));
    }

    #[test]
    fn digits_beyond_a_double_are_kept() {
        for text in
            ["9007199254740993", "123456789012345678901234567890", "0.12345678901234567890123"]
        {
            assert_eq!(number(text).to_string(), text);
            assert_eq!(number(text).as_exact_f64(), None);
        }
        assert!(number("9007199254740993") > number("9007199254740992"));
    }

    #[test]
    fn words_and_huge_exponents_are_refused() {
        for text in ["", "inf", "NaN", "1_000", "0x10", "1e", "."] {
            assert_eq!(text.parse::<Number>(), Err(NumberError::Malformed), "{text}");
        }
        assert_eq!("1e999999999".parse::<Number>(), Err(NumberError::TooLarge));
    }
}
