use plumb_drift::{Action, Entry, FieldPath, Part, Reason};

use super::*;

/// `values` has any of `old`, `new` and `remote`.
fn entry(path: &[Part], action: Action, reason: Reason, values: serde_json::Value) -> Entry {
    let mut entry = Entry::new(FieldPath(path.to_vec()), action, reason);
    let values = properties(values);
    [entry.old, entry.new, entry.remote] =
        ["old", "new", "remote"].map(|key| values.get(key).cloned());
    entry
}

fn key(name: &str) -> Part {
    Part::Key(name.into())
}

fn explained(step: Step, reasons: impl IntoIterator<Item = Entry>) -> Step {
    Step { reasons: reasons.into_iter().collect(), ..step }
}

#[test]
fn a_keyed_element_is_named_by_its_key_and_an_overwritten_remote_value_is_told() {
    let element = Part::Element { index: 3, key: Some(("name".into(), "\"etl\"".into())) };
    let values = json!({"old": 1, "new": 2, "remote": 7});
    let edit = entry(
        &[key("tasks"), element, key("retries")],
        Action::Update,
        Reason::ConfigChanged,
        values,
    );
    let step = explained(update(json!({"other": 1}), json!({"other": 2})), [edit]);
    assert_eq!(
        plan(preview(), [step]),
        r#"
 ~  cloud:index:Box web  update
       ~ other: 1 => 2
       ~ tasks:
         ~ [name="etl"]:
           ~ retries: 7 => 2  # your edit (config_changed); the remote differs from the last apply's 1
"#
    );
}

#[test]
fn skips_are_in_json_always_and_in_text_on_request() {
    let skip =
        entry(&[key("tier")], Action::Skip, Reason::BackendDefault, json!({"remote": "basic"}));
    let web = || Some(resource("web", json!({})));
    let same = explained(step(StepOp::Same, web(), web()), [skip]);
    assert_eq!(plan(preview(), [same.clone()]), "");
    let text = plan(Options { explain: true, ..preview() }, [same.clone()]);
    assert!(
        text.contains(r#"= tier: the remote has "basic"  # the server's default, skipped"#),
        "{text}"
    );
    let digest = report(preview(), &finished([same])).digest(&[].into(), &conclusion(&[]), false);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&digest).unwrap()["steps"][0]["reasons"],
        json!([{
            "path": "tier", "action": "skip", "reason": "backend_default", "remote": "basic",
            "source": "observed", "held": false,
        }])
    );
}

#[test]
fn a_value_that_is_secret_anywhere_is_masked_in_every_form_of_its_entry() {
    let marked = json!({"old": "quince-1", "new": {"secret": "quince-2"}, "remote": "quince-3"});
    let bare = json!({"old": "quince-4", "new": "quince-4", "remote": "quince-5"});
    let reasons = [
        entry(&[key("a")], Action::Update, Reason::ConfigChanged, marked),
        entry(&[key("b"), key("quince-key")], Action::Update, Reason::RemoteChanged, bare.clone()),
        entry(&[key("c"), Part::Text, key("quince-key")], Action::Skip, Reason::Normalized, bare),
    ];
    let inputs = json!({"b": {"secret": {"quince-key": "quince-4"}}, "c": {"secret": "{}"}});
    let step = explained(update(json!({}), inputs), reasons);
    let urn = step.urn.clone();
    let report = report(Options { explain: true, ..preview() }, &finished([step]));
    let trace = |_: &Step, _: &Entry| Default::default();
    for text in [
        report.plan(),
        report.digest(&[].into(), &conclusion(&[]), false),
        report.markdown("dev", &conclusion(&[])),
        report.why(&urn, &trace),
        report.why_json(&urn, &trace).to_string(),
        report.verification(),
    ] {
        assert!(text.contains("[secret]") && !text.contains("quince"), "{text}");
    }
}

#[test]
fn names_and_values_stay_text_in_markdown() {
    let name = "`<b>@all\n# x";
    let side = |value: &str| Some(resource(name, json!({"text": value})));
    let step = step(StepOp::Update, side("a\nb\n"), side("a\n```\n- b\n"));
    let report = report(Options { markdown: true, color: true, ..preview() }, &finished([step]));
    assert_eq!(
        report.markdown("dev", &conclusion(&[(StepOp::Update, 1)])),
        r"### Preview of `dev`

**1 to update**

- **update** `cloud:index:Box` `` `<b>@all\n# x ``
  ````diff
  ~ text: |
      a
  -   b
  +   ```
  +   - b
  ````
"
    );
}

#[test]
fn verification_lists_a_declared_value_that_the_server_dropped() {
    let dropped =
        entry(&[key("ttl")], Action::Skip, Reason::NotReturned, json!({"old": 5, "new": 5}));
    let web = || Some(resource("web", json!({"ttl": 5})));
    let same = explained(step(StepOp::Same, web(), web()), [dropped]);
    assert_eq!(
        report(preview(), &finished([same])).verification(),
        "\nDeclared values that the server did not keep:\n  cloud:index:Box web  ttl: 5, and the remote has nothing\n"
    );
}

#[test]
fn an_edit_beside_a_value_from_another_resource_is_not_blamed_on_that_resource() {
    let side = |zone: &str| Some(resource("net", json!({"zone": zone})));
    let net = step(StepOp::Update, side("east"), side("west"));
    let reasons =
        [("env", "dev", "prod"), ("zone", "in-east", "in-west")].map(|(name, old, new)| {
            let values = json!({"old": old, "new": new});
            let mut edit =
                entry(&[key("tags"), key(name)], Action::Update, Reason::ConfigChanged, values);
            edit.cause = Some(net.urn.clone());
            edit
        });
    let text = plan(preview(), [net, explained(update(json!({}), json!({})), reasons)]);
    assert!(text.contains(r#""prod"  # your edit, or it follows from net"#), "{text}");
    assert!(text.contains(r#""in-west"  # follows from net"#), "{text}");
}

#[test]
fn verification_offers_no_rule_for_a_write_that_the_server_ignored() {
    let values = json!({"old": 1, "new": 2, "remote": 1});
    let ignored = entry(&[key("ttl")], Action::Update, Reason::ConfigChanged, values);
    let step = explained(update(json!({"ttl": 1}), json!({"ttl": 2})), [ignored]);
    let text = report(preview(), &finished([step])).verification();
    assert!(
        text.ends_with("must change:\n  cloud:index:Box web  ttl: 2, and the remote has 1\n"),
        "{text}"
    );
}
