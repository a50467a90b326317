//! JSON as a value, through the one reader that keeps every digit.

use std::fmt::Write;

use plumb_diag::SourceFile;
use plumb_value::Value;

/// The value of a valid JSON text. `None` if it repeats a key, or is nested too deeply.
pub fn json_value(text: &str) -> Option<Value> {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            // JSON's strings may hold these as they are, and YAML's may not.
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    Some(crate::parse(&SourceFile::new("", escaped)).ok()?.to_value())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_character_and_any_key_of_json_is_read() {
        let odd = "\u{7f} \u{85} \u{99} \u{2028} \u{feff}\u{ffff}".repeat(100);
        let text = format!("{{\n\t\"{odd}\"\n\t:\t\"{odd}\\ud83c\\udf50\\/\"}}");
        let expected = [(odd.clone(), Value::from(format!("{odd}🍐/").as_str()))];
        assert_eq!(json_value(&text), Some(Value::Object(expected.into())));
    }
}
