//! What fits on one line.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use plumb_model::{parse_duration, parse_version};
use plumb_project::{ConfigKey, VersionRange};
use plumb_value::{Number, PropertyPath, ProviderRef, Redactor, Urn};

use crate::valid;

const URNS: [&str; 3] = [
    "urn:pulumi:dev::demo::pulumi:pulumi:Stack::demo-dev",
    "urn:pulumi:dev::demo::my:mod:Part$random:index/pet:Pet::a::b",
    "urn:pulumi:dev::demo::pulumi:providers:aws::default_6_0_0",
];

fn round_trip<T: FromStr + Display + PartialEq + Debug>(text: &str) -> Option<T> {
    let parsed: T = text.parse().ok()?;
    assert_eq!(parsed.to_string().parse().ok().as_ref(), Some(&parsed));
    Some(parsed)
}

#[test]
fn fuzzed_urns_keep_their_parts() {
    plumb_fuzz::text(5000, &URNS, |text| {
        let Some(urn) = round_trip::<Urn>(text) else { return false };
        let parts = [urn.stack(), urn.project(), urn.qualified_type(), urn.name()];
        assert_eq!(format!("urn:pulumi:{}", parts.join("::")), text);
        assert!(urn.qualified_type().ends_with(urn.type_token()));
        assert!(urn.is_provider() || !urn.is_default_provider());
        true
    });
    let reference = format!("{}::04da6b54-80e4", URNS[2]);
    plumb_fuzz::text(2000, &[&reference], |text| round_trip::<ProviderRef>(text).is_some());
}

#[test]
fn fuzzed_property_paths_round_trip() {
    let samples = ["a.b[0].c", r#"tags["x.y \"z\""][*].*"#, r#"["root key"][12]"#];
    plumb_fuzz::text(10_000, &samples, |text| round_trip::<PropertyPath>(text).is_some());
}

#[test]
fn fuzzed_numbers_round_trip() {
    let samples = ["12", "-0.5e-7", "7100234455.99001201234567", "123456789012345678901234567890"];
    plumb_fuzz::text(3000, &samples, |text| {
        let Some(number) = round_trip::<Number>(text) else { return false };
        assert!(number.as_i64().is_none_or(|whole| Number::from(whole) == number));
        assert!(number.as_exact_f64().is_none_or(|exact| exact == number.to_f64()));
        true
    });
}

#[test]
fn fuzzed_config_keys_are_read_or_refused() {
    plumb_fuzz::text(3000, &["aws:region", "demo:config:a", r#"tags.a[0]["b.c"]"#], |text| {
        let keys = [ConfigKey::parse(text, "demo"), ConfigKey::parse_path(text, "demo")].map(valid);
        keys.iter().flatten().any(|key| !key.pretty("demo").is_empty())
    });
}

#[test]
fn fuzzed_versions_ranges_and_durations_are_read_or_refused() {
    plumb_fuzz::text(3000, &["v1.2.3-alpha.1+build", "3.9"], |text| {
        let Ok(version) = parse_version(text) else { return false };
        assert_eq!(parse_version(&version.to_string()), Ok(version));
        true
    });
    let version = parse_version("3.100.0").unwrap();
    plumb_fuzz::text(5000, &[">=3.100.0 <4.0.0", "3.x || >4.1.x !4.2.1", "<=3.1.x"], |text| {
        VersionRange::parse(text).map(|range| range.contains(&version)).is_some()
    });
    plumb_fuzz::text(3000, &["1h30m", "1.5s", "20ms"], |text| {
        parse_duration(text).inspect(|seconds| assert!(!seconds.is_nan())).is_ok()
    });
}

#[test]
fn fuzzed_text_around_a_secret_never_uncovers_it() {
    let mut redactor = Redactor::default();
    redactor.learn_text("quince-88");
    let samples = [r#"{"a": "qu\u0069nce-88\n"} quince%2D88 cXVpbmNlLTg4 quince-88 &#113;"#];
    plumb_fuzz::text(200, &samples, |text| {
        assert!(!redactor.redact(text).contains("quince-88"));
        redactor.finds_in(text)
    });
}
