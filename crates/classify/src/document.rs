//! JSON and YAML inside strings.

use plumb_diag::SourceFile;
use plumb_value::Value;

const LONGEST_DOCUMENT: usize = 1 << 20;

/// The object or list that the text spells. One line is never taken for block YAML.
pub(crate) fn parse(text: &str) -> Option<Value> {
    let could_be =
        text.trim_start().starts_with(['{', '[']) || (text.contains('\n') && text.contains(':'));
    if !could_be || text.len() > LONGEST_DOCUMENT {
        return None;
    }
    let tree = plumb_yaml::parse(&SourceFile::new("", text)).ok()?;
    tree.as_scalar().is_none().then(|| tree.to_value())
}

pub(crate) fn only_layout_differs(a: &str, b: &str) -> bool {
    has_same_annotations(a, b) && parse(a).is_some_and(|a| parse(b) == Some(a))
}

/// YAML's comments and tags are no part of its values, yet `#cloud-config` and `!Ref` mean something.
pub(crate) fn has_same_annotations(a: &str, b: &str) -> bool {
    fn annotations(text: &str) -> Vec<&str> {
        let comments = text.lines().filter_map(|line| Some(line[line.find('#')?..].trim_end()));
        let tags = text.split([' ', '\n', '[', ',']).filter(|word| word.starts_with('!'));
        comments.chain(tags).collect()
    }
    let is_json = |text: &str| serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok();
    (is_json(a) && is_json(b)) || annotations(a) == annotations(b)
}
