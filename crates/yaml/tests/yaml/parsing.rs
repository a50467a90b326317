use plumb_diag::SourceFile;
use plumb_yaml::{Style, parse};

use crate::tree;

fn errors(text: &str) -> String {
    parse(&SourceFile::new("f.yaml", text)).unwrap_err().to_string()
}

#[test]
fn a_scalar_keeps_its_text_style_tag_and_position() {
    let root = tree("é: 00419\r\nb: 'it''s'\r\nc: !Ref x\r\nd: |\r\n  one\r\n  two\r\ne:\r\n");
    let scalar = |key| root.get(key).unwrap().as_scalar().unwrap();
    assert_eq!((scalar("é").text, scalar("é").is_untyped()), ("00419", true));
    assert_eq!((scalar("b").text, scalar("b").style), ("it's", Style::SingleQuoted));
    assert_eq!(scalar("c").tag, Some("!Ref"));
    assert_eq!(scalar("d").text, "one\ntwo\n");
    assert_eq!((scalar("e").text, scalar("e").is_null()), ("", true));
    assert_eq!(root.get("é").unwrap().span().to_string(), "f.yaml:1:4");
}

#[test]
fn written_keys_win_over_merged_ones_and_earlier_sources_over_later() {
    let root =
        tree("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: {'<<': *a}");
    assert_eq!(root.get("c").unwrap().to_value(), tree("{x: 3, y: 1, z: 2}").to_value());
    assert!(root.get("d").unwrap().get("<<").is_some());
}

#[test]
fn json_parses_with_tabs_and_surrogate_pairs() {
    let root = tree("{\n\t\"a\":[1,2.5,null],\n\t\"b\":\"\\ud83c\\udf50\\/\"\n}");
    assert_eq!(root.to_value(), tree("a: [1, 2.5, ~]\nb: 🍐/").to_value());
}

#[test]
fn a_dash_or_colon_before_a_comma_is_text_as_in_go_yaml() {
    let lenient = tree("a: [-, [s3:::, -], {k: -}]\nb: \"x -, \\u0061\"\nc: |\n  [-]\n");
    let strict = tree("a: ['-', ['s3:::', '-'], {k: '-'}]\nb: x -, a\nc: \"[-]\\n\"");
    assert_eq!(lenient.to_value(), strict.to_value());
}

#[test]
fn document_markers_around_one_document_are_fine() {
    for text in
        ["---\na: 1\n", "%YAML 1.1\n---\na: 1\n...\n", "a: 1\n---\n", "---\n# c\n---\na: 1\n"]
    {
        assert_eq!(tree(text).get("a").unwrap().text(), Some("1"), "{text}");
    }
    assert!(tree("").is_null() && tree("# only a comment\n").is_null());
}

#[test]
fn each_fault_is_named_at_its_line() {
    for (text, expected) in [
        ("a: 1\n---\nb: 2\n", "f.yaml:3:1: a second YAML document"),
        ("a:\n\tb: 1\n", "a tab cannot indent"),
        ("a:\n  b: 1\n\tc: 2\n", "a tab cannot indent"),
        ("a: *nothing\n", "f.yaml:1:4: no anchor"),
        ("a: &a [*a]\n", "lies inside the value"),
        ("a: {<<: 1}\n", "`<<` merges objects"),
        ("a: !!int x\n", "cannot be read as `!!int`"),
        ("a: {{ name }}\n", "a key must be text"),
        ("a:\u{a0}1\nb: 2\n", "no-break space"),
        ("```yaml\na: 1\n```\n", "code fence"),
        ("a: b: c\n", "quote a value that contains"),
        ("a: \"open\nb: 1\n", "not closed"),
        ("a: 1\n<<<<<<< ours\nb: 1\n", "merge conflict"),
    ] {
        let found = errors(text);
        assert!(found.contains(expected), "{text}\n{found}");
    }
}

#[test]
fn all_duplicate_keys_are_reported_at_once() {
    let found = errors("a: 1\nb: {x: 1, 'x': 2}\na: 2\n");
    assert!(found.contains("f.yaml:2:11: duplicate key `x`"), "{found}");
    assert!(
        found.contains("f.yaml:3:1: duplicate key `a`: it is already set on line 1"),
        "{found}"
    );
}

#[test]
fn expansion_and_nesting_are_bounded() {
    let doubling: String =
        (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(errors(&format!("a0: &a0 x\n{doubling}")).contains("too large"));
    let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert!(errors(&format!("a0: &a0 x\n{chain}")).contains("levels deep"));
    for deep in ["[".repeat(100_000), "- ".repeat(100_000)] {
        assert!(errors(&deep).contains("levels deep"), "{}", errors(&deep));
    }
}
