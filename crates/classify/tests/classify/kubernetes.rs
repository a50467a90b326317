//! What is allowed for Kubernetes excuses nothing elsewhere.

use plumb_classify::{Guide, Shortfall, Subject, Written, advance, input_view_of, same_quantity};
use plumb_drift::{Profile, Role, RuleSet, Shape};
use serde_json::{Value as Json, json};

use crate::cases::map;
use crate::{TYPE, naive_diff};

const DEPLOYMENT: &str = "kubernetes:apps/v1:Deployment";

/// After an update from `old` to `new` that leaves the object with `old`.
fn shortfalls(type_token: &str, profile: &Profile, old: Json, new: Json) -> Vec<Shortfall> {
    let (old, new, none) = (map(json!({"a": old})), map(json!({"a": new})), RuleSet::default());
    let subject = Subject { applied: &old, program: &new, remote: &old, baseline: Some(&old) };
    let guide = Guide::new(&none, profile, type_token, "b");
    let written = Written { remote: &old, reply: None };
    let next = advance(subject, &guide, &naive_diff(&old, &new), written);
    assert_eq!(next.applied, if next.shortfalls.is_empty() { new } else { old });
    next.shortfalls.into_iter().map(|(shortfall, _)| shortfall).collect()
}

#[test]
fn an_ignored_write_passes_for_another_spelling_of_a_quantity_only_in_kubernetes() {
    let object = |key: &str, role, shape| Shape::Object([(key.to_owned(), (role, shape))].into());
    let metadata = object("resourceVersion", Role::Output, Shape::Any);
    let (plain, renamed) =
        (Profile::default(), Profile::with_shape(object("metadata", Role::Input, metadata)));
    for (old, new) in [("1000m", "1"), ("1k", "1000"), ("1.1", "1.10"), ("7", "007")] {
        let found = |token, profile| shortfalls(token, profile, old.into(), new.into());
        assert_eq!(found(TYPE, &plain), [Shortfall::Ignored], "{old} {new}");
        assert_eq!(found(DEPLOYMENT, &plain), []);
        assert_eq!(found("cluster:index/deployment:Deployment", &renamed), []);
    }
    assert_eq!(shortfalls(TYPE, &plain, json!("1.50"), json!(1.5)), []);
}

#[test]
fn only_kubernetes_objects_lose_their_bookkeeping() {
    let metadata = json!({"name": "a", "generation": 2, "resourceVersion": "7"});
    let outputs = map(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
    let view = |token| input_view_of(token, &outputs, None, |_| true);
    assert_eq!(view(TYPE), outputs);
    assert_eq!(view(DEPLOYMENT)["metadata"], map(json!({"name": "a"})).into());
}

#[test]
fn fuzzed_quantities_are_read_or_refused() {
    plumb_fuzz::text(3000, &["1.5Gi", "-500m", "1e-3", "12E"], |text| {
        same_quantity(&text.into(), &text.into())
    });
}
