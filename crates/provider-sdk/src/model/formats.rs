//! Strings that mean something, so that two spellings can be one value.

use std::time::Duration;

use jiff::Timestamp;
use plumb_diag::SourceFile;
use plumb_value::Value;
use serde_json::Value as Json;

use super::data::read_or_zero;
use super::{Data, Kind};
use crate::Result;

#[derive(Debug)]
pub struct Format {
    /// Completes "must be".
    pub(crate) expected: &'static str,
    /// Equal for equal values; `None` if the text is malformed.
    pub(crate) meaning: fn(&str) -> Option<Value>,
    /// How a request spells it, where that differs.
    pub(crate) on_wire: Option<fn(&str) -> Option<Json>>,
}

const UNITS: [(&str, u64); 7] = [
    ("h", 3_600_000_000_000),
    ("m", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("µs", 1_000),
    ("ns", 1),
];

/// Go's syntax, such as `1h30m` or `1.5s`, without a sign.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut nanoseconds) = (text, 0_u64);
    while !rest.is_empty() && text != "0" {
        let (number, after) = rest.split_at(rest.find(|letter| !is_numeric(letter))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let size = UNITS.iter().find(|(name, _)| *name == unit)?.1;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        number.parse::<f64>().ok()?;
        let whole = format!("0{whole}").parse::<u64>().ok()?.checked_mul(size)?;
        let fraction = format!("0.{fraction}0").parse::<f64>().ok()? * size as f64;
        nanoseconds = nanoseconds.checked_add(whole)?.checked_add(fraction.round() as u64)?;
        rest = after;
    }
    (!text.is_empty()).then(|| Duration::from_nanos(nanoseconds))
}

fn seconds(whole: u64, nanoseconds: u32) -> String {
    let text = format!("{whole}.{nanoseconds:09}");
    format!("{}s", text.trim_end_matches('0').trim_end_matches('.'))
}

fn in_seconds(text: &str) -> Option<String> {
    parse_duration(text).map(|duration| seconds(duration.as_secs(), duration.subsec_nanos()))
}

impl Data for Duration {
    fn kind() -> Kind {
        Kind::Text(Some(&Format {
            expected: "a duration such as `90s` or `1h30m`",
            meaning: |text| in_seconds(text).map(Value::from),
            on_wire: Some(|text| in_seconds(text).map(Json::from)),
        }))
    }

    /// As Go prints it.
    fn to_value(&self) -> Value {
        let (hours, minutes) = (self.as_secs() / 3600, self.as_secs() / 60 % 60);
        let seconds = seconds(self.as_secs() % 60, self.subsec_nanos());
        Value::String(match (hours, minutes) {
            (0, 0) => seconds,
            (0, _) => format!("{minutes}m{seconds}"),
            _ => format!("{hours}h{minutes}m{seconds}"),
        })
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_or_zero(value, |value| parse_duration(value.as_str()?))
    }
}

impl Data for Timestamp {
    fn kind() -> Kind {
        Kind::Text(Some(&Format {
            expected: "a time such as `2030-01-31T12:00:00Z`",
            meaning: |text| Some(text.parse::<Timestamp>().ok()?.to_value()),
            on_wire: None,
        }))
    }

    fn to_value(&self) -> Value {
        self.to_string().into()
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_or_zero(value, |value| value.as_str()?.parse().ok())
    }
}

/// A 64-bit number that names something. It is a number on the wire, and a string for users, since
/// Pulumi's numbers hold only 53 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub i64);

impl Data for Id {
    fn kind() -> Kind {
        Kind::Text(Some(&Format {
            expected: "a whole number as a string",
            meaning: |text| Some(Id(text.parse().ok()?).to_value()),
            on_wire: Some(|text| text.parse::<i64>().ok().map(Json::from)),
        }))
    }

    fn to_value(&self) -> Value {
        self.0.to_string().into()
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_or_zero(value, |value| value.as_str()?.parse().ok().map(Id))
    }
}

/// Text that holds YAML or JSON. Its layout and the order of its keys are no change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document(pub String);

impl Document {
    /// What the text spells; `None` if it is malformed.
    pub fn parse(&self) -> Option<Value> {
        parse_document(&self.0)
    }
}

fn parse_document(text: &str) -> Option<Value> {
    Some(plumb_yaml::parse(&SourceFile::new("", text)).ok()?.to_value())
}

impl Data for Document {
    fn kind() -> Kind {
        const FORMAT: Format =
            Format { expected: "YAML or JSON text", meaning: parse_document, on_wire: None };
        Kind::Text(Some(&FORMAT))
    }

    fn to_value(&self) -> Value {
        self.0.to_value()
    }

    fn from_value(value: &Value) -> Result<Self> {
        String::from_value(value).map(Document)
    }
}
