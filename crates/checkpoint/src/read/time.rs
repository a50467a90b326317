use std::borrow::Cow;

use super::json::{Fault, Parsed, Reader};

impl<'a> Reader<'a> {
    /// We only carry times along, but one that is spelled otherwise makes Pulumi refuse the stack.
    pub fn time(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        let offset = self.offset();
        match self.optional_string()? {
            Some(time) if self.within_export && !has_rfc3339_shape(&time) => {
                Err(Fault::new(offset, "expected a time like `2026-01-31T09:30:00Z`"))
            }
            time => Ok(time),
        }
    }
}

fn has_rfc3339_shape(time: &str) -> bool {
    let shape = time.replace(|c: char| c.is_ascii_digit(), "0");
    let Some(rest) = shape.strip_prefix("0000-00-00T00:00:00") else { return false };
    let zone = rest.strip_prefix(".0").map_or(rest, |fraction| fraction.trim_start_matches('0'));
    matches!(zone, "Z" | "+00:00" | "-00:00")
}
