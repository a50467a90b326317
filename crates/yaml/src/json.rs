//! JSON as a value, through the one reader that keeps every digit.

use std::fmt::Write;

use plumb_diag::SourceFile;
use plumb_value::Value;

/// The value of a valid JSON text. `None` if it repeats a key, or is nested too deeply.
pub fn json_value(text: &str) -> Option<Value> {
    Some(crate::parse(&SourceFile::new("", as_yaml(text))).ok()?.to_value())
}

/// JSON is YAML, but for a few characters and the length of a key.
fn as_yaml(json: &str) -> String {
    let mut yaml = String::with_capacity(json.len());
    let (mut in_string, mut after_backslash, mut string_start) = (false, false, 0);
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                let _ = write!(yaml, "\\u{:04x}", u32::from(character));
                continue;
            }
            '"' if !in_string => (in_string, string_start) = (true, yaml.len()),
            '"' if !after_backslash => in_string = false,
            // A key that is marked as one may have any length.
            ':' if !in_string => yaml.insert_str(string_start, "? "),
            _ => {}
        }
        after_backslash = character == '\\' && !after_backslash;
        yaml.push(character);
    }
    yaml
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_character_and_any_key_of_json_is_read() {
        let odd = "\u{7f} \u{85} \u{99} \u{2028} \u{feff}\u{ffff}".repeat(100);
        let text = format!("{{\n\t\"{odd}\"\n\t:\t\"{odd}\\ud83c\\udf50\\/\\\":\\\\\", \"b\":1}}");
        let expected =
            [(odd.clone(), Value::from(format!("{odd}🍐/\":\\").as_str())), ("b".into(), 1.into())];
        assert_eq!(json_value(&text), Some(Value::Object(expected.into())));
    }
}
