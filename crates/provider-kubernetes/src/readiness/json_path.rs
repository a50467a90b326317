//! The part of JSONPath that picks a field of a status.

use serde_json::Value as Json;

pub(crate) struct JsonPath(Vec<Step>);

enum Step {
    Key(String),
    /// From the end, if it is negative.
    Index(isize),
    Each,
    /// The elements in which a field is, or is not, this text.
    Filter {
        field: JsonPath,
        text: String,
        is_equal: bool,
    },
}

pub(super) fn plain_text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

impl JsonPath {
    pub fn parse(source: &str) -> Option<Self> {
        let (mut rest, mut steps) = (source.trim().trim_start_matches('$'), Vec::new());
        while !rest.is_empty() {
            let step;
            (step, rest) = match rest.strip_prefix('.') {
                Some(after) => {
                    let (key, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
                    let is_name = !key.is_empty()
                        && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
                    (
                        if key == "*" {
                            Step::Each
                        } else {
                            is_name.then(|| Step::Key(key.into()))?
                        },
                        rest,
                    )
                }
                None => {
                    let (inside, rest) = rest.strip_prefix('[')?.split_once(']')?;
                    (Step::parse(inside.trim())?, rest)
                }
            };
            steps.push(step);
        }
        (!steps.is_empty()).then_some(JsonPath(steps))
    }

    pub fn first<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        let follow = |values: Vec<&'a Json>, step: &Step| {
            values.into_iter().flat_map(|value| step.select(value)).collect()
        };
        self.0.iter().fold(vec![root], follow).into_iter().find(|value| !value.is_null())
    }
}

impl Step {
    /// What stands between brackets.
    fn parse(inside: &str) -> Option<Step> {
        let Some(filter) = inside.strip_prefix('?') else {
            let key = unquoted(inside).map(|key| Step::Key(key.into()));
            return key
                .or((inside == "*").then_some(Step::Each))
                .or_else(|| inside.parse().ok().map(Step::Index));
        };
        let filter =
            filter.trim().trim_start_matches('(').trim_end_matches(')').trim().strip_prefix('@')?;
        let (field, text) = filter.split_once("==").or_else(|| filter.split_once("!="))?;
        let text = unquoted(text.trim())
            .filter(|text| !text.contains(['"', '\'']))
            .or_else(|| serde_json::from_str::<Json>(text).is_ok().then_some(text.trim()))?;
        Some(Step::Filter {
            field: JsonPath::parse(field)?,
            text: text.into(),
            is_equal: filter.contains("=="),
        })
    }

    fn select<'a>(&self, value: &'a Json) -> Vec<&'a Json> {
        let children = || {
            super::items(value)
                .iter()
                .chain(value.as_object().into_iter().flat_map(|map| map.values()))
        };
        match self {
            Step::Key(key) => Vec::from_iter(value.get(key)),
            Step::Index(index @ 0..) => Vec::from_iter(value.get(index.unsigned_abs())),
            Step::Index(index) => {
                Vec::from_iter(super::items(value).iter().rev().nth(index.unsigned_abs() - 1))
            }
            Step::Each => children().collect(),
            Step::Filter { field, text, is_equal } => children()
                .filter(|child| {
                    field.first(child).is_some_and(|it| plain_text(it) == *text) == *is_equal
                })
                .collect(),
        }
    }
}
