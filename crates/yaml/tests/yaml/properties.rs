use plumb_diag::SourceFile;
use plumb_value::{Segment, Value};
use plumb_yaml::{Data, Document, Node, emit, parse, quote};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{document, tree};

fn text() -> impl Strategy<Value = String> {
    let pieces = "a,b,0,1,007,1e3,0x1,.,-,---,...,_,:,#, ,\n,\r,\t,',\",\\,[,],{,},&,*,!,|,>,%,?,~,<<,null,true,é,\u{85},\u{a0},\u{feff},\0";
    let pieces: Vec<_> = pieces.split(',').chain([","]).collect();
    prop::collection::vec(select(pieces), 0..5).prop_map(|parts| parts.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        6 => text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::Array),
            prop::collection::btree_map(text(), inner, 0..4).prop_map(Value::Object),
        ]
    })
}

const HAND_WRITTEN: &str = "# head
salt:   'x'   # beside
config:
    # above
    plain: 007
    empty:
    folded: >-
        one
        two

    flow: {a: [1, 2], b: \"x\", c: }
    tall: [
        one,   # first
        two,
    ]
    level:
    - k: v
      l: |
        text
    -
    - - deep
      - !!str 1
    last: long
      plain text
# foot
";

fn paths(node: &Node, path: Vec<Segment>, found: &mut Vec<Vec<Segment>>) {
    let keys =
        node.as_mapping().unwrap_or_default().iter().map(|entry| Segment::Key(entry.name().into()));
    let indexes = (0..node.as_sequence().unwrap_or_default().len()).map(Segment::Index);
    for segment in keys.chain(indexes) {
        let below = [&path[..], std::slice::from_ref(&segment)].concat();
        paths(node.child(&segment).unwrap(), below.clone(), found);
        found.push(below);
    }
    match (node.as_mapping(), node.as_sequence()) {
        (Some(_), _) => found.push([path, vec![Segment::Key("new".into())]].concat()),
        (_, Some(items)) => found.push([path, vec![Segment::Index(items.len())]].concat()),
        _ => {}
    }
}

/// The same edit on a plain value.
fn model(value: &mut Value, path: &[Segment], new: Option<Value>) {
    match (value, path, new) {
        (Value::Object(map), [Segment::Key(key)], Some(new)) => drop(map.insert(key.clone(), new)),
        (Value::Object(map), [Segment::Key(key)], None) => drop(map.remove(key)),
        (Value::Array(items), [Segment::Index(index)], new) => {
            items.splice(*index..items.len().min(index + 1), new);
        }
        (Value::Object(map), [Segment::Key(key), rest @ ..], new) => {
            model(map.get_mut(key).unwrap(), rest, new)
        }
        (Value::Array(items), [Segment::Index(index), rest @ ..], new) => {
            model(&mut items[*index], rest, new)
        }
        _ => unreachable!("the path comes from the value"),
    }
}

type Edits = Vec<(Index, Option<Value>)>;

fn edits() -> impl Strategy<Value = Edits> {
    prop::collection::vec((any::<Index>(), prop::option::of(value())), 1..6)
}

/// Every edit must be accepted, and do what the model does.
fn apply(document: &mut Document, edits: Edits) -> Result<(), TestCaseError> {
    let mut expected = document.root().to_value();
    for (choice, new) in edits {
        let mut all = Vec::new();
        paths(document.root(), Vec::new(), &mut all);
        let path = choice.get(&all);
        let result = match &new {
            Some(new) => document.set(path, &Data::from_value(new).unwrap()),
            None => document.remove(path),
        };
        prop_assert!(result.is_ok(), "{path:?} = {new:?} in\n{}", document.file().text());
        model(&mut expected, path, new);
        prop_assert_eq!(&tree(document.file().text()).to_value(), &expected);
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn emitted_values_read_back_the_same(value in value(), word in text()) {
        prop_assert_eq!(tree(&emit(&Data::from_value(&value).unwrap())).to_value(), value);
        prop_assert_eq!(tree(&format!("[{}]", quote(&word))).to_value(), Value::Array(vec![word.into()]));
    }

    #[test]
    fn edits_of_a_hand_written_file_change_their_path_and_keep_its_frame(edits in edits(), crlf: bool) {
        let line_end = if crlf { "\r\n" } else { "\n" };
        let mut document = document(&HAND_WRITTEN.replace('\n', line_end));
        apply(&mut document, edits)?;
        let text = document.file().text();
        prop_assert!(text.starts_with("# head") && text.contains("# foot"), "{}", text);
        prop_assert_eq!(text.matches('\n').count(), text.matches(line_end).count());
    }

    #[test]
    fn edits_of_a_generated_file_change_their_path(start in value(), edits in edits()) {
        apply(&mut document(&emit(&Data::map([("k", Data::from_value(&start).unwrap())]))), edits)?;
    }

    #[test]
    fn no_text_makes_parsing_or_editing_panic(lines in prop::collection::vec(text(), 0..5), choice: Index) {
        let file = SourceFile::new("f.yaml", format!("k: {}", lines.join("\n")));
        match parse(&file) {
            Ok(root) => {
                let mut all = Vec::new();
                paths(&root, Vec::new(), &mut all);
                let (mut document, path) = (Document::parse(&file).unwrap(), choice.get(&all));
                if document.set(path, &"v".into()).is_ok() {
                    prop_assert_eq!(document.root().at(path).unwrap().text(), Some("v"));
                }
                _ = Document::parse(&file).unwrap().remove(path);
            }
            Err(problems) => prop_assert!(problems.iter().all(|problem| problem.render(false).contains("f.yaml:"))),
        }
    }
}
