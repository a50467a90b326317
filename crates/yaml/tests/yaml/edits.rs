use plumb_diag::SourceFile;
use plumb_value::PropertyPath;
use plumb_yaml::{Data, Document};

use crate::{document, tree};

/// Sets `path` to the YAML `value`, or removes it.
fn edit(document: &mut Document, path: &str, value: Option<&str>) -> Result<String, String> {
    let path: PropertyPath = path.parse().unwrap();
    let result = match value {
        Some(value) => document.set(&path.0, &Data::from(&tree(value))),
        None => document.remove(&path.0),
    };
    result.map(|()| document.file().text().to_owned()).map_err(|error| error.to_string())
}

#[track_caller]
fn check(cases: &[(&str, &str, Option<&str>, &str)]) {
    for (before, path, value, after) in cases {
        for line_end in ["\n", "\r\n"].into_iter().take(1 + usize::from(before.contains('\n'))) {
            let edited = edit(&mut document(&before.replace('\n', line_end)), path, *value);
            assert_eq!(edited, Ok(after.replace('\n', line_end)), "{path} in\n{before}");
        }
    }
}

#[test]
fn a_new_key_or_item_adds_only_its_own_lines() {
    check(&[
        (
            "c:\n    # why\n    a: '1'  # so\n\n# end\n",
            "c.b",
            Some("x"),
            "c:\n    # why\n    a: '1'  # so\n    b: x\n\n# end\n",
        ),
        ("c:\n    a: 1\n", "d.e[0]", Some("x"), "c:\n    a: 1\nd:\n    e:\n        - x\n"),
        (
            "c:\n- a\n- b\nd: 1\n",
            "c[2]",
            Some("{k: v, l: w}"),
            "c:\n- a\n- b\n- k: v\n  l: w\nd: 1\n",
        ),
        ("a: |\n  x\n\nb: 1", "c", Some("'2'"), "a: |\n  x\n\nb: 1\nc: \"2\""),
        ("c:  # none yet\n", "c.a", Some("1"), "c:  # none yet\n  a: 1\n"),
        ("c: {}\n", "c.a", Some("1"), "c:\n  a: 1\n"),
        ("c: {a: 1}\n", "c.b", Some("x, y"), "c: {a: 1, b: \"x, y\"}\n"),
        ("", "a", Some("1"), "a: 1\n"),
        ("---\n# head\n", "a", Some("1"), "---\n# head\na: 1\n"),
        ("{}\n", "a", Some("1"), "a: 1\n"),
    ]);
}

#[test]
fn a_new_value_keeps_the_quotes_and_comments_of_the_old() {
    check(&[
        ("a:   'x'  # so\n", "a", Some("it's"), "a:   'it''s'  # so\n"),
        ("a: \"x\"\n", "a", Some("z"), "a: \"z\"\n"),
        ("a: x # so\n", "a", Some("\"1\\n2\""), "a: |- # so\n  1\n  2\n"),
        ("a: | # so\n  x\n\nb: 1\n", "a", Some("z"), "a: z # so\n\nb: 1\n"),
        ("a: x # so\n", "a", Some("{secure: z}"), "a: # so\n  secure: z\n"),
        ("a:\n- - x\n  - z\n", "a[0][0]", Some("[1]"), "a:\n- - - 1\n  - z\n"),
        ("a: 010\n", "a", Some("8"), "a: 8\n"),
    ]);
}

#[test]
fn a_removal_takes_only_its_own_lines() {
    check(&[
        ("# head\na: 1 # so\n# why\nb: 2\n", "a", None, "# head\n# why\nb: 2\n"),
        ("a:\n- x: 1\n  y: 2\n- z\n", "a[0].x", None, "a:\n- y: 2\n- z\n"),
        ("a:\n- x\n# why\n- z\n", "a[0]", None, "a:\n# why\n- z\n"),
        ("a:\n  # why\n  b: 1\nc: 2\n", "a.b", None, "a: {}\n  # why\nc: 2\n"),
        ("a: [1, 2, 3]\n", "a[1]", None, "a: [1, 3]\n"),
        ("a: {x: 1, y: 2}\n", "a.y", None, "a: {x: 1}\n"),
        ("a: 1\n", "a", None, "{}\n"),
        ("a: 1\n", "b.c", None, "a: 1\n"),
    ]);
}

#[test]
fn blocks_that_take_in_what_follows_them_are_worked_around() {
    check(&[
        ("a: |+\n  x\n\n", "b", Some("1"), "b: 1\na: |+\n  x\n\n"),
        ("a: x\n    # deep\n", "a", Some("\"1\\n2\""), "a: \"1\\n2\"\n    # deep\n"),
    ]);
}

#[test]
fn an_edit_beneath_an_alias_leaves_the_anchor_and_its_digits_alone() {
    check(&[
        ("a: &a {n: 007}\nb: *a\n", "b.m", Some("1"), "a: &a {n: 007}\nb:\n  \"n\": 007\n  m: 1\n"),
        ("a: &a {k: 1}\nb:\n  <<: *a\n", "b.k", Some("2"), "a: &a {k: 1}\nb:\n  <<: *a\n  k: 2\n"),
    ]);
}

#[test]
fn an_edit_that_would_reach_other_values_is_refused() {
    let text = "a: &a {k: 1, l: 2}\nb: *a\nc: {<<: *a, m: 3}\n";
    for (path, value) in [("a.k", Some("2")), ("a", None), ("c.k", None)] {
        let mut document = document(text);
        let error = edit(&mut document, path, value).unwrap_err();
        assert!(error.contains("would change other values"), "{error}");
        assert_eq!(document.file().text(), text);
    }
    assert!(edit(&mut document("a: [1]"), "a[2]", Some("1")).unwrap_err().contains("out of range"));
}

#[test]
fn a_json_file_stays_json() {
    let mut document = Document::parse(&SourceFile::new("f.json", "")).unwrap();
    edit(&mut document, "c.a", Some("x")).unwrap();
    edit(&mut document, "c.b", Some("[1]")).unwrap();
    edit(&mut document, "d", Some("null")).unwrap();
    edit(&mut document, "d", Some("word")).unwrap();
    assert_eq!(
        edit(&mut document, "c.a", None).unwrap(),
        "{\n    \"c\": {\n        \"b\": [\n            1\n        ]\n    },\n    \"d\": \"word\"\n}\n"
    );
}
