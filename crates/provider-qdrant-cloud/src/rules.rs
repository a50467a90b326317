//! Plan-time checks that several resources share.

use std::time::Duration;

use plumb_provider_sdk::{Check, Plan};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Terraform configurations and states often have an empty string for "unset".
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

pub fn same_but_for_case(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

pub fn account(id: &Option<String>, check: &mut Check) {
    check.require(given(id).is_none_or(is_uuid), &["account_id"], "must be a UUID");
}

/// Replacing a cluster or a backup would lose its data, so that is left to the user to ask for.
pub fn stays_in_account(wanted: &Option<String>, old: &Option<String>, plan: &mut Plan) {
    if given(wanted).zip(given(old)).is_some_and(|(a, b)| !same_but_for_case(a, b)) {
        plan.refuse("account_id", "cannot change: replace the resource to move it");
    }
}

pub fn plain_name(field: &str, name: &str, shortest: usize, check: &mut Check) {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let cause = format!("must be {shortest} to 64 letters, digits, `-` or `_`");
    check.require(is_plain && (shortest..=64).contains(&name.len()), &[field], cause);
}

/// The inputs that backups and their schedules have in common.
pub fn backup(display_name: &Option<String>, retention: Option<Duration>, check: &mut Check) {
    if let Some(name) = display_name {
        plain_name("display_name", name, 4, check);
    }
    let is_in_range = retention.is_none_or(|period| (DAY..=365 * DAY).contains(&period));
    check.require(is_in_range, &["retention_period"], "must be from 1 to 365 days (24h to 8760h)");
}
