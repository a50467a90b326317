//! Parsers of crates that have no unit tests, since building those takes long.

#[path = "../../../provider-databricks-native/src/profiles.rs"]
mod profiles;

use std::time::Duration;

use plumb_provider_sdk::Data;

#[test]
fn fuzzed_databricks_profiles_are_read_or_refused() {
    let sample = "[__settings__]\ndefault_profile = é\n; a\n[é]\nHost: 'h#1' # b\r\ntoken=t\n";
    plumb_fuzz::bytes(3000, &[sample], |bytes| {
        let Ok(profile) = profiles::select("f", bytes.to_vec(), None) else { return false };
        assert!(profile.values().all(|it| !it.text.is_empty() && it.place.starts_with("f:")));
        true
    });
}

#[test]
fn fuzzed_durations_of_the_sdk_round_trip() {
    plumb_fuzz::text(3000, &["1h30m", "1.5s", "20µs"], |text| {
        let Ok(duration) = Duration::from_value(&text.into()) else { return false };
        assert_eq!(Duration::from_value(&duration.to_value()).ok(), Some(duration));
        true
    });
}
