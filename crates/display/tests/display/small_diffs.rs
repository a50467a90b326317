use plumb_value::Redactor;

use super::*;

/// The lines beneath the step.
fn lines(step: Step) -> Vec<String> {
    plan(preview(), [step]).lines().skip(2).map(|line| line[7..].to_owned()).collect()
}

fn text_change(old: &str, new: &str) -> Vec<String> {
    lines(update(json!({"text": old}), json!({"text": new})))
}

#[test]
fn an_edited_element_shows_its_field_alone_wherever_it_moved() {
    let rule = |port: u16, to: &str| json!({"port": port, "to": to, "kind": "tcp"});
    let old = json!({"rules": [rule(22, "a"), rule(80, "b"), rule(443, "c")]});
    let new = json!({"rules": [rule(80, "b"), rule(443, "c"), rule(22, "?")]});
    assert_eq!(lines(update(old, new)), ["~ rules:", "  ~ [2]:", r#"    ~ to: "a" => [unknown]"#]);
}

#[test]
fn an_insertion_shows_one_element_though_the_provider_flags_all_after_it() {
    let step = update(json!({"ids": [1, 2]}), json!({"ids": [9, 1, 2]}));
    let step = flagged(step, &[("ids[0]", "~"), ("ids[1]", "~"), ("ids[2]", "+")]);
    assert_eq!(lines(step), ["~ ids:", "  + [0]: 9"]);
}

#[test]
fn a_change_of_order_is_never_hidden() {
    let change = |new| lines(update(json!({"ids": [1, 2]}), json!({"ids": new})));
    assert_eq!(change(json!([2, 1])), ["~ ids:", "  ~ [0]: 1 => 2", "  ~ [1]: 2 => 1"]);
    assert_eq!(change(json!([2, 1, 3]))[2], "~ ids: the other elements change their order too");
}

#[test]
fn json_and_yaml_are_compared_by_structure() {
    assert_eq!(
        text_change(r#"{"a": [1, 2], "b": 1}"#, r#"{"b": 1, "c": null, "a": [1, 3]}"#),
        ["~ text: (json)", "  ~ a:", "    ~ [1]: 2 => 3", "  + c: null"]
    );
    assert_eq!(text_change("[1,2]", "[1, 2]"), ["~ text: (json) only its layout differs"]);
    assert_eq!(
        text_change("a: 1\nv: 1.1\n", "v: 1.10\na: 1\n"),
        ["~ text: (yaml)", r#"  ~ v: 1.1 => "1.10""#]
    );
    assert!(text_change("a: !Ref x\nb: 1\n", "a: !Sub x\nb: 2\n").concat().contains("Sub"));
}

#[test]
fn text_whose_comments_differ_or_that_is_too_deep_is_not_read_as_a_document() {
    assert_eq!(text_change("#cloud-config\na: 1\nb: 1\n", "a: 1\nb: 2\n")[1], "  - #cloud-config");
    let deep = |leaf| format!("{}{leaf}{}", "[".repeat(5000), "]".repeat(5000));
    assert_eq!(text_change(&deep(1), &deep(2)).len(), 1);
}

#[test]
fn a_secret_inside_a_document_stays_masked() {
    let mut secrets = Redactor::default();
    ["quince-88", "quince-99"].iter().for_each(|secret| secrets.learn_text(secret));
    let options = Options { known_secrets: Some(Arc::new(secrets)), ..preview() };
    for template in [r#"{"key": "@", "@": 1}"#, "key: @\nn: 1\n"] {
        let side = |secret| json!({"text": template.replace('@', secret)});
        let text = plan(options.clone(), [update(side("quince-88"), side("quince-99"))]);
        assert!(!text.contains("quince") && !text.contains("layout"), "{text}");
    }
}
