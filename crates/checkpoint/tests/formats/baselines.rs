use std::sync::Arc;

use plumb_checkpoint::{Secrets, encode_export, has_open_secrets, is_sealed};
use plumb_state::Baseline;
use plumb_value::Value;

use crate::{export_with, holding, read, sealer};

#[test]
fn a_baseline_is_stored_with_its_secrets_sealed() {
    let baseline = Baseline {
        inputs: [("token".to_owned(), Value::from("quince").into_secret())].into(),
        outputs: Some([("added".to_owned(), Value::Null)].into()),
    };
    let mut document = holding(&[]);
    Arc::make_mut(&mut document.snapshot.resources[0]).plumb.baseline = baseline.clone();
    assert!(has_open_secrets(&document.snapshot));

    let stored = encode_export(&document, Secrets::Seal(&sealer())).unwrap();
    let mut snapshot = read(&stored).snapshot;
    assert!(!stored.contains("quince") && is_sealed(&snapshot));
    sealer().unseal(&mut snapshot).unwrap();
    assert_eq!(snapshot.resources[0].plumb.baseline, baseline);
}

#[test]
fn a_baseline_that_cannot_be_understood_is_dropped_and_the_state_opens() {
    let outputs = |baseline: &str| {
        let document = read(&export_with(&format!(r#""plumb":{{"baseline":{baseline}}}"#)));
        document.snapshot.resources[0].plumb.baseline.outputs.clone()
    };
    assert_eq!(outputs(r#"{"version":1,"outputs":{}}"#), Some(Default::default()));
    for other in [r#"{"version":2,"outputs":{}}"#, r#"{"version":1,"outputs":[]}"#, "7", "null"] {
        assert_eq!(outputs(other), None, "{other}");
    }
}
