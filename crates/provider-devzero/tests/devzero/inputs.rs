//! Valid inputs, made from the provider's schema.

use std::sync::LazyLock;

use fastrand::Rng;
use plumb_provider_devzero::DevZero;
use serde_json::{Value as Json, json};

pub const KINDS: [&str; 6] = [
    "Cluster",
    "WorkloadPolicy",
    "WorkloadPolicyTarget",
    "WorkloadRule",
    "NodePolicy",
    "NodePolicyTarget",
];

static SCHEMA: LazyLock<Json> =
    LazyLock::new(|| plumb_provider_sdk::schema::<DevZero>().parse().unwrap());

pub struct Maker {
    pub rng: Rng,
    /// The chance that an optional property is set.
    pub density: f32,
    /// Whether a value may be false, zero or empty.
    pub zeros: bool,
}

impl Maker {
    pub fn new(seed: u64, density: f32, zeros: bool) -> Self {
        Maker { rng: Rng::with_seed(seed), density, zeros }
    }

    pub fn inputs(&mut self, kind: &str, cluster: &str) -> Json {
        let resource = &SCHEMA["resources"][format!("devzero:resources:{kind}")];
        let mut inputs = self.object(&resource["inputProperties"], &resource["requiredInputs"]);
        let mut set_if_present = |path: &str, value: Json| {
            inputs.pointer_mut(path).into_iter().for_each(|old| *old = value.clone())
        };
        set_if_present("/clusterId", json!(cluster));
        set_if_present("/clusterIds", json!([cluster]));
        set_if_present("/lookbackPeriodSeconds", json!(7200));
        set_if_present("/autoGenerate", json!(false));
        if kind == "WorkloadPolicy" && inputs["allowInPlaceMemoryLimitDecrease"] == true {
            inputs["enableInPlaceVerticalScaling"] = true.into();
        }
        inputs
    }

    fn object(&mut self, properties: &Json, required: &Json) -> Json {
        let mut object = json!({});
        for (name, property) in properties.as_object().unwrap() {
            let is_required = required.as_array().is_some_and(|names| names.contains(&json!(name)));
            let is_refused = property.get("deprecationMessage").is_some();
            if is_required || (!is_refused && self.rng.f32() < self.density) {
                let zeros = self.zeros && !is_required && self.rng.u8(..4) == 0;
                object[name] = self.value(property, zeros);
            }
        }
        object
    }

    fn value(&mut self, of: &Json, zero: bool) -> Json {
        if let Some(reference) = of["$ref"].as_str() {
            let definition = &SCHEMA["types"][reference.trim_start_matches("#/types/")];
            return self.object(&definition["properties"], &definition["required"]);
        }
        let count = if zero { 0 } else { self.rng.usize(1..3) };
        // An enum is text whose description lists its values.
        let listed = of["description"].as_str().and_then(|text| text.split_once("Values: "));
        let choices: Vec<_> =
            listed.iter().flat_map(|(_, list)| list.split('`').skip(1).step_by(2)).collect();
        match (of["type"].as_str().unwrap(), self.rng.choice(choices)) {
            ("string", Some(choice)) => json!(choice),
            ("array", Some(choice)) => json!(vec![choice; count.min(1)]),
            ("boolean", _) => json!(!zero),
            ("integer", _) => json!(count as u32 * self.rng.u32(1..1000)),
            ("number", _) => json!(f64::from(count as u32 * self.rng.u32(1..1000)) / 100.0),
            ("string", _) if zero => json!(""),
            ("string", _) => json!(format!("text \"{}\" é", self.rng.u32(..))),
            ("array", _) => (0..count).map(|_| self.value(&of["items"], false)).collect(),
            _ => (0..count)
                .map(|key| (format!("key-{key}"), self.value(&of["additionalProperties"], false)))
                .collect(),
        }
    }
}
