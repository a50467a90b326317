//! A release's properties, read through their secret marks, and the one shape that they are
//! stored in. It is the official provider's, so that a stack can move between the two.

use plumb_value::{PropertyMap, Value};

use crate::tree::unveiled;

pub(super) const DEFAULT_TIMEOUT: i64 = 300;

const SWITCHES: [&str; 20] = [
    "allowNullValues",
    "atomic",
    "cleanupOnFail",
    "createNamespace",
    "dependencyUpdate",
    "devel",
    "disableCRDHooks",
    "disableOpenapiValidation",
    "disableWebhooks",
    "forceUpdate",
    "lint",
    "recreatePods",
    "renderSubchartNotes",
    "replace",
    "resetValues",
    "reuseValues",
    "skipAwait",
    "skipCrds",
    "verify",
    "waitForJobs",
];
const TEXTS: [&str; 7] =
    ["chart", "description", "keyring", "name", "namespace", "postrender", "version"];
const OTHERS: [&str; 4] = ["maxHistory", "repositoryOpts", "timeout", "values"];
const REPOSITORY_TEXTS: [&str; 6] =
    ["caFile", "certFile", "keyFile", "password", "repo", "username"];

/// What is unset or unknown reads as zero.
#[derive(Clone, Copy)]
pub(super) struct Spec<'a>(pub &'a PropertyMap);

impl<'a> Spec<'a> {
    pub fn get(self, key: &str) -> &'a Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn text(self, key: &str) -> &'a str {
        self.get(key).reveal().as_str().unwrap_or_default()
    }

    pub fn is_on(self, key: &str) -> bool {
        self.get(key).reveal().as_bool() == Some(true)
    }

    pub fn number(self, key: &str) -> i64 {
        self.get(key).reveal().as_number().and_then(|number| number.as_i64()).unwrap_or_default()
    }

    pub fn within(self, key: &str) -> Spec<'a> {
        static EMPTY: PropertyMap = PropertyMap::new();
        Spec(self.get(key).reveal().as_object().unwrap_or(&EMPTY))
    }

    pub fn knows(self, keys: &[&str]) -> bool {
        !keys.iter().any(|key| self.get(key).contains_unknowns())
    }

    /// Known, and null or the empty string.
    pub fn lacks(self, key: &str) -> bool {
        self.get(key).reveal().is_null() || self.get(key).reveal().as_str() == Some("")
    }

    pub fn reuses_values(self) -> bool {
        self.is_on("reuseValues") && !self.is_on("resetValues")
    }

    pub fn waits(self) -> bool {
        self.is_on("atomic") || !self.is_on("skipAwait")
    }

    pub fn id(self) -> String {
        format!("{}/{}", self.text("namespace"), self.text("name"))
    }

    /// The inputs alone, with zero for each that is unset.
    pub fn shaped(self) -> PropertyMap {
        let is_input =
            |key: &str| [&SWITCHES[..], &TEXTS, &OTHERS].iter().any(|it| it.contains(&key));
        let kept = self.0.iter().filter(|(key, value)| is_input(key) && !value.reveal().is_null());
        let mut shaped: PropertyMap = kept.map(|(key, it)| (key.clone(), it.clone())).collect();
        fill(&mut shaped, &SWITCHES, &false.into());
        fill(&mut shaped, &TEXTS, &"".into());
        fill(&mut shaped, &["timeout"], &0.into());
        fill(&mut shaped, &["values"], &PropertyMap::new().into());
        if let Some(Value::Object(options)) = shaped.get_mut("repositoryOpts").map(unveiled) {
            fill(options, &REPOSITORY_TEXTS, &"".into());
        }
        shaped
    }
}

fn fill(map: &mut PropertyMap, keys: &[&str], zero: &Value) {
    for key in keys {
        let value = map.entry((*key).to_owned()).or_default();
        if value.reveal().is_null() {
            *value = zero.clone();
        }
    }
}
