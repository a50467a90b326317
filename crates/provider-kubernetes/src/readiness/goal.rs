//! The annotation `pulumi.com/waitFor`.

use serde_json::Value as Json;

use super::json_path::{JsonPath, plain_text};
use super::{is_unseen, items, reason_of, text};

pub(crate) enum Goal {
    Condition { name: String, status: String },
    Field { source: String, path: JsonPath, value: Option<String> },
}

impl Goal {
    /// One goal, or a JSON list of them.
    pub fn parse_all(source: &str) -> Result<Vec<Goal>, String> {
        match serde_json::from_str::<Vec<String>>(source) {
            Ok(all) if all.is_empty() => Err("lists no condition".into()),
            Ok(all) => all.iter().map(|one| Goal::parse(one)).collect(),
            Err(_) => Ok(vec![Goal::parse(source)?]),
        }
    }

    fn parse(source: &str) -> Result<Goal, String> {
        if let Some(condition) = source.strip_prefix("condition=").filter(|rest| !rest.is_empty()) {
            let (name, status) = condition.split_once('=').unwrap_or((condition, "True"));
            return Ok(Goal::Condition { name: name.into(), status: status.into() });
        }
        let parts =
            source.strip_prefix("jsonpath={").and_then(|rest| match rest.split_once("}=") {
                Some((path, value)) => (!value.is_empty()).then(|| (path, Some(value.to_owned()))),
                None => Some((rest.strip_suffix('}')?, None)),
            });
        let form = "`condition=Type[=Status]` or `jsonpath={.path}[=value]`";
        let (source, value) =
            parts.ok_or_else(|| format!("must be {form}, or a JSON list of those"))?;
        let path = JsonPath::parse(source).ok_or_else(|| {
            format!("has the path `{source}`, which is not made of `.key`, `['key']`, `[0]`, `[*]` and `[?(@.key==\"value\")]`")
        })?;
        Ok(Goal::Field { source: source.trim().into(), path, value })
    }

    /// What is still awaited.
    pub fn unmet(&self, object: &Json) -> Option<String> {
        match self {
            Goal::Condition { name, status } => {
                let (report, awaited) =
                    (&object["status"], format!("the condition {name} to be {status}"));
                let found = items(&report["conditions"])
                    .iter()
                    .find(|it| text(&it["type"]).eq_ignore_ascii_case(name));
                let Some(found) = found else { return Some(awaited) };
                let dated =
                    [found, report].into_iter().find(|it| it["observedGeneration"].is_number());
                if dated.is_some_and(|dated| is_unseen(object, dated)) {
                    return Some(awaited);
                }
                let now = text(&found["status"]);
                (!now.eq_ignore_ascii_case(status))
                    .then(|| format!("{awaited}; it is {now} {}", reason_of(found)).trim().into())
            }
            Goal::Field { source, path, value } => match (path.first(object), value) {
                (Some(_), None) => None,
                (Some(found), Some(value)) if plain_text(found) == *value => None,
                (_, Some(value)) => Some(format!("{source} to be {value}")),
                (None, None) => Some(format!("{source} to be set")),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn goals_are_met_by_the_present_status_alone() {
        let conditions = json!([
            {"type": "Ready", "status": "True"},
            {"type": "Synced", "status": "False", "reason": "Busy"},
            {"type": "Old", "status": "True", "observedGeneration": 1},
        ]);
        let status = json!({"conditions": conditions, "phase": "Up", "count": 2, "a.b": [true]});
        let object = json!({"metadata": {"generation": 2}, "status": status});
        let unmet =
            |source| Goal::parse_all(source).unwrap().iter().find_map(|goal| goal.unmet(&object));
        for met in [
            "condition=ready",
            "condition=Synced=false",
            "jsonpath={.status.phase}=Up",
            "jsonpath={ $.status.count }=2",
            "jsonpath={.status['a.b'][-1]}=true",
            "jsonpath={.status.conditions[?(@.type==\"Synced\")].reason}=Busy",
            "jsonpath={.status.conditions[?(@.type != 'Ready')].status}=False",
            "jsonpath={.status.conditions[*].observedGeneration}",
        ] {
            assert_eq!(unmet(met), None, "{met}");
        }
        assert_eq!(unmet("condition=Old").unwrap(), "the condition Old to be True");
        assert_eq!(
            unmet(r#"["condition=Ready", "condition=Synced"]"#).unwrap(),
            "the condition Synced to be True; it is False Busy"
        );
        assert_eq!(unmet("jsonpath={.status.phase}=Down").unwrap(), ".status.phase to be Down");
        assert_eq!(unmet("jsonpath={.status.url}").unwrap(), ".status.url to be set");
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        for bad in [
            "Ready",
            "[]",
            "condition=",
            "jsonpath=.a",
            "jsonpath={.a}=",
            "jsonpath={..a}",
            "jsonpath={.a[?(@.b>1)]}",
            "jsonpath={.a[}",
        ] {
            assert!(Goal::parse_all(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn fuzzed_goals_are_followed_or_refused() {
        let object = json!({"a": [{"b": "x", "c": [1]}], "status": {"conditions": []}});
        let goals = [
            r#"jsonpath={.a[?(@.b=="x")]['c'][-1]}=1"#,
            r#"["condition=A=b", "jsonpath={$.a[*].*}"]"#,
        ];
        plumb_fuzz::text(3000, &goals, |text| {
            Goal::parse_all(text).map(|all| all.iter().find_map(|goal| goal.unmet(&object))).is_ok()
        });
    }
}
