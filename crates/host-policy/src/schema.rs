//! Checks a value against a JSON schema, of the drafts 4 to 7 that the policy libraries allow.

use plumb_diag::Severity;
use plumb_value::Segment;
use regex_lite::Regex;
use serde_json::Value as Json;

/// Bounds the work that references which lead to one another can make.
const MOST_REFERENCES: usize = 10_000;
const DEEPEST: usize = 100;

pub(crate) struct Fault {
    pub path: Vec<Segment>,
    /// A warning says that part of the schema could not be checked.
    pub severity: Severity,
    /// Continues a sentence about the value.
    pub text: String,
}

struct Checker<'a> {
    root: &'a Json,
    path: Vec<Segment>,
    depth: usize,
    references: usize,
    faults: Vec<Fault>,
}

pub(crate) fn check(schema: &Json, value: &Json) -> Vec<Fault> {
    let mut checker =
        Checker { root: schema, path: Vec::new(), depth: 0, references: 0, faults: Vec::new() };
    checker.check(schema, value);
    checker.faults
}

fn listed(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

/// As JSON has it, 1 and 1.0 are one number.
fn equal(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(_), Json::Number(_)) => a.as_f64() == b.as_f64(),
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

fn type_name(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => "integer",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}

impl Checker<'_> {
    fn require(&mut self, holds: bool, text: impl FnOnce() -> String) {
        if !holds {
            self.faults.push(Fault {
                path: self.path.clone(),
                severity: Severity::Error,
                text: text(),
            });
        }
    }

    fn cannot_check(&mut self, what: String) {
        let text = format!("is not checked against {what}, which plumb does not support");
        self.faults.push(Fault { path: self.path.clone(), severity: Severity::Warning, text });
    }

    fn fits(&mut self, schema: &Json, value: &Json) -> bool {
        let before = self.faults.len();
        self.check(schema, value);
        self.faults.drain(before..).all(|fault| fault.severity != Severity::Error)
    }

    fn within(&mut self, segment: Segment, schema: &Json, value: &Json) {
        self.path.push(segment);
        self.check(schema, value);
        self.path.pop();
    }

    /// A keyword that is absent reads as null, which every value fits.
    fn check(&mut self, schema: &Json, value: &Json) {
        self.require(*schema != false, || "is not allowed".into());
        if !schema.is_object() {
            return;
        }
        if self.depth >= DEEPEST || self.references >= MOST_REFERENCES {
            return self.require(false, || "has a schema that refers to itself without end".into());
        }
        self.depth += 1;
        self.any(schema, value);
        self.combinations(schema, value);
        match value {
            Json::Number(number) => self.number(schema, number.as_f64().unwrap_or_default()),
            Json::String(text) => self.string(schema, text),
            Json::Array(items) => self.array(schema, items),
            Json::Object(_) => self.object(schema, value),
            Json::Null | Json::Bool(_) => {}
        }
        self.depth -= 1;
    }

    fn any(&mut self, schema: &Json, value: &Json) {
        let types = listed(&schema["type"]).iter().chain([&schema["type"]]);
        let types: Vec<_> = types.filter_map(Json::as_str).collect();
        let actual = type_name(value);
        let is_it = |name: &&str| *name == actual || (*name == "number" && actual == "integer");
        self.require(types.is_empty() || types.iter().any(is_it), || {
            format!("must be of type {}, not {actual}", types.join(" or "))
        });
        if let Some(choices) = schema["enum"].as_array() {
            let is_one = choices.iter().any(|choice| equal(choice, value));
            self.require(is_one, || format!("must be one of {}", schema["enum"]));
        }
        if let Some(only) = schema.get("const") {
            self.require(equal(only, value), || format!("must be {only}"));
        }
        if let Some(reference) = schema["$ref"].as_str() {
            self.references += 1;
            match reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer)) {
                Some(target) => self.check(target, value),
                None => self.cannot_check(format!("the reference `{reference}`")),
            }
        }
    }

    fn combinations(&mut self, schema: &Json, value: &Json) {
        listed(&schema["allOf"]).iter().for_each(|part| self.check(part, value));
        for (keyword, most, words) in [("anyOf", usize::MAX, "one"), ("oneOf", 1, "exactly one")] {
            if let Some(forms) = schema[keyword].as_array() {
                let fitting = forms.iter().filter(|form| self.fits(form, value)).count();
                let holds = (1..=most).contains(&fitting);
                self.require(holds, || format!("must fit {words} of {}", schema[keyword]));
            }
        }
        if let Some(excluded) = schema.get("not") {
            let fits = self.fits(excluded, value);
            self.require(!fits, || format!("must not fit {excluded}"));
        }
        if let Some(condition) = schema.get("if") {
            let branch = if self.fits(condition, value) { "then" } else { "else" };
            self.check(&schema[branch], value);
        }
    }

    fn number(&mut self, schema: &Json, number: f64) {
        let bounds = [
            ("minimum", "exclusiveMinimum", 1.0, "at least", "more than"),
            ("maximum", "exclusiveMaximum", -1.0, "at most", "less than"),
        ];
        for (closed, open, sign, inclusively, strictly) in bounds {
            if let Some(bound) = schema[closed].as_f64() {
                self.require(sign * number >= sign * bound, || {
                    format!("must be {inclusively} {bound}")
                });
            }
            // In draft 4 it is a switch for the other bound.
            let bound = if schema[open] == true { &schema[closed] } else { &schema[open] };
            if let Some(bound) = bound.as_f64() {
                self.require(sign * number > sign * bound, || {
                    format!("must be {strictly} {bound}")
                });
            }
        }
        if let Some(step) = schema["multipleOf"].as_f64() {
            let times = number / step;
            self.require((times - times.round()).abs() < 1e-9, || {
                format!("must be a multiple of {step}")
            });
        }
    }

    fn size(&mut self, schema: &Json, ending: &str, size: usize, noun: &str) {
        let bound = |start| schema[format!("{start}{ending}")].as_f64();
        if let Some(least) = bound("min") {
            self.require(size as f64 >= least, || format!("must have at least {least} {noun}"));
        }
        if let Some(most) = bound("max") {
            self.require(size as f64 <= most, || format!("must have at most {most} {noun}"));
        }
    }

    fn matches(&mut self, pattern: &str, text: &str) -> Option<bool> {
        let regex =
            Regex::new(pattern).map_err(|_| self.cannot_check(format!("the pattern `{pattern}`")));
        Some(regex.ok()?.is_match(text))
    }

    fn string(&mut self, schema: &Json, text: &str) {
        self.size(schema, "Length", text.chars().count(), "characters");
        if let Some(pattern) = schema["pattern"].as_str() {
            let holds = self.matches(pattern, text) != Some(false);
            self.require(holds, || format!("must match the pattern `{pattern}`"));
        }
        if let Some(format) = schema["format"].as_str() {
            let holds = match format_pattern(format) {
                _ if format == "ipv4" => text.parse::<std::net::Ipv4Addr>().is_ok(),
                _ if format == "ipv6" => text.parse::<std::net::Ipv6Addr>().is_ok(),
                Some(pattern) => self.matches(&format!("^(?i:{pattern})$"), text) != Some(false),
                None => return self.cannot_check(format!("the format `{format}`")),
            };
            self.require(holds, || format!("must have the format {format}"));
        }
    }

    fn array(&mut self, schema: &Json, items: &[Json]) {
        self.size(schema, "Items", items.len(), "items");
        for (index, item) in items.iter().enumerate() {
            let wanted = match schema["items"].as_array() {
                Some(by_place) => by_place.get(index).unwrap_or(&schema["additionalItems"]),
                None => &schema["items"],
            };
            self.within(Segment::Index(index), wanted, item);
        }
        if schema["uniqueItems"] == true {
            let repeats = |at: usize| items[..at].iter().any(|earlier| equal(earlier, &items[at]));
            self.require(!(0..items.len()).any(repeats), || "must not repeat an item".into());
        }
        if let Some(wanted) = schema.get("contains") {
            let holds = items.iter().any(|item| self.fits(wanted, item));
            self.require(holds, || format!("must have an item that fits {wanted}"));
        }
    }

    fn object(&mut self, schema: &Json, object: &Json) {
        self.size(schema, "Properties", entries(object).count(), "properties");
        self.has(&schema["required"], object);
        for (key, value) in entries(object) {
            let mut wanted = Vec::from_iter(schema["properties"].get(key));
            for (pattern, by_pattern) in entries(&schema["patternProperties"]) {
                wanted.extend((self.matches(pattern, key) == Some(true)).then_some(by_pattern));
            }
            if wanted.is_empty() {
                wanted.push(&schema["additionalProperties"]);
            }
            wanted.into_iter().for_each(|it| self.within(Segment::Key(key.clone()), it, value));
            self.within(Segment::Key(key.clone()), &schema["propertyNames"], &key.as_str().into());
            self.has(&schema["dependencies"][key], object);
            self.check(&schema["dependencies"][key], object);
        }
    }

    fn has(&mut self, names: &Json, object: &Json) {
        for name in listed(names).iter().filter_map(Json::as_str) {
            self.require(object.get(name).is_some(), || format!("needs the property `{name}`"));
        }
    }
}

fn format_pattern(format: &str) -> Option<String> {
    const DATE: &str = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])";
    const TIME: &str = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(z|[+-]\d\d:\d\d)?";
    const LABEL: &str = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
    Some(match format {
        "date" => DATE.into(),
        "time" => TIME.into(),
        "date-time" => format!("{DATE}t{TIME}"),
        "email" => r"[^@\s]+@[^@\s]+".into(),
        "hostname" => format!(r"{LABEL}(\.{LABEL})*"),
        "uri" => r"[a-z][a-z0-9+.-]*:\S*".into(),
        "uuid" => "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}".into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_keyword_accepts_one_value_and_refuses_another() {
        let cases = json!([
            [{"type": "integer"}, 2.0, 2.5],
            [{"type": ["number", "null"]}, 2, "2"],
            [{"enum": [1, "a"]}, 1.0, "b"],
            [{"const": null}, null, 0],
            [{"minimum": 2}, 2, 1],
            [{"maximum": 2, "exclusiveMaximum": true}, 1, 2],
            [{"exclusiveMinimum": 2}, 3, 2],
            [{"multipleOf": 0.1}, 0.3, 0.35],
            [{"maxLength": 1}, "é", "ab"],
            [{"pattern": "^a+$"}, "aa", "ab"],
            [{"format": "date-time"}, "2026-01-31T10:00:00Z", "2026-13-01T10:00:00Z"],
            [{"format": "ipv4"}, "10.0.0.1", "10.0.0"],
            [{"items": {"type": "string"}, "minItems": 1}, ["a"], [1]],
            [{"items": [{}], "additionalItems": false}, [1], [1, 2]],
            [{"uniqueItems": true}, [1, 2], [1, 1.0]],
            [{"contains": {"const": 1}}, [2, 1], [2]],
            [{"required": ["a"]}, {"a": null}, {}],
            [{"patternProperties": {"^x": {}}, "additionalProperties": false}, {"x1": 1}, {"y": 1}],
            [{"propertyNames": {"maxLength": 1}}, {"a": 1}, {"ab": 1}],
            [{"dependencies": {"a": ["b"]}}, {"b": 1}, {"a": 1}],
            [{"allOf": [{"minimum": 1}, {"maximum": 2}]}, 1, 3],
            [{"anyOf": [{"const": 1}, {"const": 2}]}, 2, 3],
            [{"oneOf": [{"minimum": 1}, {"minimum": 2}]}, 1, 2],
            [{"not": {"const": 1}}, 2, 1],
            [{"if": {"minimum": 5}, "then": {"const": 6}, "else": {"const": 1}}, 6, 2],
            [{"definitions": {"n": {"const": 1}}, "items": {"$ref": "#/definitions/n"}}, [1], [2]],
        ]);
        for case in listed(&cases) {
            assert!(check(&case[0], &case[1]).is_empty(), "{case}");
            let faults = check(&case[0], &case[2]);
            assert!(faults.iter().any(|fault| fault.severity == Severity::Error), "{case}");
        }
    }

    #[test]
    fn what_cannot_be_checked_is_said_and_a_loop_ends() {
        let faults = check(&json!({"format": "colour"}), &json!("red"));
        assert_eq!(Vec::from_iter(faults.iter().map(|it| it.severity)), [Severity::Warning]);
        let endless = json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}]});
        assert!(check(&endless, &json!(1))[0].text.contains("without end"));
    }

    #[test]
    fn fuzzed_schemas_come_to_a_verdict() {
        let value = json!({"a": [1, 2.5, "é"], "b": {"a": null}, "c": "2026-01-31"});
        let sample = r##"{"properties": {"a": {"items": [{"multipleOf": 2}, {"not": {"maximum": 1}}],
        "uniqueItems": true}, "b": {"$ref": "#"}, "c": {"pattern": "^2+", "format": "date"}},
        "anyOf": [{"required": ["a"]}], "if": {"maxProperties": 1}, "then": false}"##;
        plumb_fuzz::text(2000, &[sample], |text| {
            serde_json::from_str(text).map(|schema| check(&schema, &value)).is_ok()
        });
    }
}
