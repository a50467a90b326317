use insta::assert_snapshot;
use plumb_display::Detail;
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Redactor};

use super::*;

#[test]
fn a_detailed_diff_is_shown_against_old_outputs_or_old_inputs() {
    let mut old = resource("web", json!({"size": 1, "zone": "a", "unflagged": 1, "gone": true}));
    old.outputs = properties(json!({"size": 5, "zone": "remote", "gone": true}));
    let new = resource("web", json!({"size": 2, "zone": "b", "unflagged": 2, "tags": {"a": "b"}}));
    let flags = [("size", "~"), ("zone", "~<"), ("gone", "-"), ("tags.a", "+")];
    assert_snapshot!(plan(
        preview(),
        [flagged(step(StepOp::Update, Some(old), Some(new)), &flags)]
    ));
}

#[test]
fn an_update_of_a_whole_object_or_array_is_shown_element_by_element() {
    let old = json!({"rules": [{"port": 80, "to": "a"}, {"port": 22}], "ids": [1, 2, 3], "tags": {"a": 1, "b": 2}});
    let new = json!({"rules": [{"port": 443, "to": "a"}, {"port": 22}], "ids": [1, 9, 2, 3], "tags": {"a": 1, "c d": []}});
    let flags = [("rules", "~"), ("ids", "~"), ("tags", "~")];
    assert_snapshot!(plan(preview(), [flagged(update(old, new), &flags)]));
}

#[test]
fn text_is_compared_by_line_and_an_unknown_stays_at_its_own_path() {
    let old = json!({"text": "a\nb\nc\nd\ne\nf\n", "spec": {"host": "x", "port": 1}});
    let new = json!({"text": "a\nb\nc\nd\nE\nf", "spec": {"host": "?", "port": 1}});
    assert_snapshot!(plan(preview(), [update(old, new)]));
}

#[test]
fn assets_and_archives_show_what_changed_inside() {
    let side = |text: &str, hash: &str| {
        let asset = Asset { hash: Some(hash.repeat(64)), source: AssetSource::Text(text.into()) };
        let entries = [("index.html".into(), ArchiveEntry::Asset(asset))].into();
        let archive =
            Archive { hash: Some(hash.repeat(64)), source: ArchiveSource::Entries(entries) };
        let inputs = Arc::new(PropertyMap::from([("site".into(), archive.into())]));
        Some(ResourceState { inputs, ..resource("web", json!({})) })
    };
    assert_snapshot!(plan(preview(), [step(StepOp::Update, side("hi\n", "a"), side("ho\n", "b"))]));
}

#[test]
fn the_full_form_adds_identity_and_unchanged_inputs_but_no_bookkeeping() {
    let changed = update(json!({"a": 1, "b": [1], "__x": 1}), json!({"a": 2, "b": [1], "__x": 2}));
    let deleted =
        step(StepOp::Delete, Some(resource("old", json!({"long": "x".repeat(200)}))), None);
    let options = Options { detail: Detail::Full, ..preview() };
    assert_snapshot!(plan(options.clone(), [create("new"), changed, deleted.clone()]));
    assert!(plan(Options { full_output: true, ..options }, [deleted]).contains(&"x".repeat(200)));
}

#[test]
fn hidden_paths_show_that_they_differ_and_no_more() {
    let mut new =
        resource("web", json!({"big": {"a": 3, "b": 4}, "list": [{"x": 777}], "size": 2}));
    new.hide_diff = vec!["big".into(), "list[*].x".into()];
    let old = resource("web", json!({"big": {"a": 1, "b": 2}, "size": 1}));
    assert_snapshot!(plan(preview(), [step(StepOp::Update, Some(old), Some(new))]));
}

pub fn half_marked_secrets() -> Step {
    let old = json!({"a": "quince-a", "b": {"secret": "quince-b"}, "moved": ["x", "quince-m"], "map": {"quince-key": 1}});
    let new = json!({"a": {"secret": "quince-A"}, "b": "quince-B", "moved": [{"secret": "quince-m"}, "y"], "map": {"secret": {"quince-key": 2}}});
    let flags = [("a", "~"), ("b", "~"), ("moved", "~"), (r#"map["quince-key"]"#, "~!")];
    let old = ResourceState { id: Some("quince-b/7".into()), ..resource("web", old) };
    flagged(step(StepOp::Replace, Some(old), Some(resource("web", new))), &flags)
}

#[test]
fn a_secret_on_one_side_masks_both_unless_secrets_are_asked_for() {
    let masked = plan(Options { detail: Detail::Full, ..preview() }, [half_marked_secrets()]);
    assert!(!masked.contains("quince"), "{masked}");
    assert_snapshot!(masked);
    let shown = plan(Options { show_secrets: true, ..preview() }, [half_marked_secrets()]);
    assert!(shown.contains(r#"a: "quince-a" => "quince-A""#), "{shown}");
}

#[test]
fn a_configured_secret_is_masked_where_it_has_lost_its_mark() {
    let mut secrets = Redactor::default();
    secrets.learn_text("quince");
    let options = Options { known_secrets: Some(Arc::new(secrets)), ..preview() };
    let text = plan(options, [update(json!({"url": "a"}), json!({"url": "db://quince@host"}))]);
    assert!(text.contains(r#""db://[secret]@host""#), "{text}");
}

#[test]
fn control_characters_cannot_drive_the_terminal() {
    let evil = "\u{1b}[2J\r\u{9b}\u{202e}";
    let inputs = json!({evil: evil, "block": format!("a\n{evil}\nb")});
    let created = step(StepOp::Create, None, Some(resource(evil, inputs)));
    let text = plan(Options { detail: Detail::Full, ..preview() }, [created]);
    assert!(!text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']), "{text:?}");
    assert!(text.contains(r"\u{1b}[2J\r"), "{text}");
}
