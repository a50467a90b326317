//! Every field of the REST API, against Databricks' SDK.

use std::collections::BTreeSet;

use heck::ToLowerCamelCase;
use plumb_fake_databricks::{CLIENT_ID, CLIENT_SECRET, SHAPES, TOKEN};
use plumb_provider_databricks_native::Workspace;
use plumb_testkit::tools;
use serde_json::{Value as Json, json};

use crate::person::{python, script};
use crate::shapes::{CREATES, Shape};
use crate::site::{RUNTIME, Site};

#[test]
fn the_official_sdk_runs_against_the_stand_in() {
    let mut site = Site::bare();
    site.sandbox.unset_env("DATABRICKS_HOST").unset_env("DATABRICKS_TOKEN");
    let arguments = [&script("suite.py"), &site.fake.host(), TOKEN, CLIENT_ID, CLIENT_SECRET];
    site.command(python(), &arguments).run().succeeds().stderr_has("Ran 8 tests");
}

#[test]
fn the_drift_rules_fit_the_schema_and_the_reference_is_current() {
    plumb_provider_sdk::verify::<Workspace>().unwrap();
    let path = "docs/providers/databricks-reference.md";
    let stored = std::fs::read_to_string(tools::repository().join(path)).unwrap();
    let is_current = stored == plumb_provider_sdk::docs::<Workspace>();
    assert!(is_current, "run `cargo run -p plumb-provider-databricks-native -- --docs > {path}`");
}

/// A line for each leaf, with its type or its values, and with `!` after each required field.
fn official_lines(shape: &Shape, path: &str, lines: &mut BTreeSet<String>) {
    match shape {
        Shape::Scalar(name) => _ = lines.insert(format!("{path}: {name}")),
        Shape::Enum(values) => _ = lines.insert(format!("{path}: {}", values.join(" "))),
        Shape::List(item) => official_lines(item, &format!("{path}[]"), lines),
        Shape::Map(item) => official_lines(item, &format!("{path}{{}}"), lines),
        Shape::Struct(fields) => {
            lines.insert(path.to_owned());
            for (key, (is_required, field)) in fields {
                let mark = if *is_required { "!" } else { "" };
                official_lines(
                    field,
                    &format!("{path}.{}{mark}", key.to_lower_camel_case()),
                    lines,
                );
            }
        }
    }
}

struct Ours {
    schema: Json,
    lines: BTreeSet<String>,
}

impl Ours {
    fn object(&mut self, properties: &Json, required: &Json, path: &str) {
        self.lines.insert(path.to_owned());
        for (key, property) in properties.as_object().unwrap() {
            let mark = if required.as_array().unwrap().contains(&json!(key)) { "!" } else { "" };
            self.value(
                property,
                property["description"].as_str().unwrap(),
                &format!("{path}.{key}{mark}"),
            );
        }
    }

    fn value(&mut self, kind: &Json, about: &str, path: &str) {
        let reference = kind["$ref"].as_str().and_then(|it| it.strip_prefix("#/types/"));
        let leaf = match (reference, kind["type"].as_str(), about.split_once("Values: ")) {
            (Some(token), ..) => {
                let object = self.schema["types"][token].clone();
                return self.object(&object["properties"], &object["required"], path);
            }
            (_, Some("array"), _) => {
                return self.value(&kind["items"], about, &format!("{path}[]"));
            }
            (_, Some("object"), _) => {
                return self.value(&kind["additionalProperties"], about, &format!("{path}{{}}"));
            }
            (_, Some("string"), Some((_, values))) => {
                &Vec::from_iter(values.split('`').skip(1).step_by(2)).join(" ")
            }
            (_, Some("string"), _) => "str",
            (_, Some("integer"), _) => "int",
            (_, Some("number"), _) => "float",
            (_, Some("boolean"), _) => "bool",
            _ => "any",
        };
        self.lines.insert(format!("{path}: {leaf}"));
    }
}

#[test]
fn the_schema_has_the_fields_types_and_values_of_the_official_sdk() {
    let printed = Site::bare().command(python(), &[&script("shapes.py")]).run().succeeds().stdout;
    assert!(
        printed == SHAPES,
        "write what tests/databricks/shapes.py prints to crates/fake-databricks/src/shapes.txt"
    );
    let mut ours = Ours {
        schema: plumb_provider_sdk::schema::<Workspace>().parse().unwrap(),
        lines: BTreeSet::new(),
    };
    let mut official = BTreeSet::new();
    for (kind, request) in CREATES {
        let resource = ours.schema["resources"][format!("databricks-native:index:{kind}")].clone();
        ours.object(&resource["inputProperties"], &resource["requiredInputs"], kind);
        official_lines(&Shape::of_request(request), kind, &mut official);
    }
    let only = |a: &BTreeSet<String>, b| {
        Vec::from_iter(a.difference(b).map(|line| line.replace("forEachTask.task!.", "")))
    };
    let distinct = |lines: Vec<String>| Vec::from_iter(BTreeSet::from_iter(lines));
    assert_eq!(
        distinct(only(&official, &ours.lines)),
        [
            "Cluster.sparkVersion!: str",
            "ClusterPolicy.definition: str",
            "ClusterPolicy.name: str",
            "ClusterPolicy.policyFamilyDefinitionOverrides: str",
            "Job.tasks[].dbtCloudTask.dbtCloudJobId: int",
            "Job.tasks[].runJobTask.jobId!: int",
        ]
    );
    assert_eq!(
        distinct(only(&ours.lines, &official)),
        [
            "Cluster.sparkVersion: str",
            "ClusterPolicy.definition: any",
            "ClusterPolicy.name!: str",
            "ClusterPolicy.policyFamilyDefinitionOverrides: any",
            "Job.tasks[].dbtCloudTask.dbtCloudJobId: str",
            "Job.tasks[].runJobTask.jobId!: str",
            "Pipeline.cascadeOnDestroy: bool",
            "Pipeline.forceOnDestroy: bool",
            "Pipeline.ingestionDefinition.sourceType: str",
        ]
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Wire,
    Terraform,
    Pulumi,
}

/// Gives every field a value. Fields that exclude each other take turns.
struct Sample {
    /// Whether numbers are 0, switches are off, and enums have their last value.
    zeros: bool,
    /// The objects that fields refer to.
    ids: Json,
}

impl Sample {
    fn new(site: &Site) -> Sample {
        let ids = json!({
            "policy_id": site.create_policy(json!({})),
            "instance_pool_id": site.create("pool", json!({
                "instance_pool_name": "by hand",
                "node_type_id": "small",
            })),
            "source_cluster_id": site.create("cluster", json!({"spark_version": RUNTIME})),
        });
        site.writes();
        Sample { zeros: true, ids }
    }

    fn leaves_out(&self, key: &str, has: impl Fn(&str) -> bool) -> bool {
        let pairs = [
            ("num_workers", "autoscale"),
            ("node_type_id", "instance_pool_id"),
            ("definition", "policy_family_id"),
            ("definition", "policy_family_definition_overrides"),
        ];
        pairs.iter().any(|(a, b)| has(a) && has(b) && key == if self.zeros { *b } else { *a })
    }

    fn value(&self, key: &str, shape: &Shape, spelling: Spelling) -> Json {
        match (shape, key) {
            (Shape::Struct(fields), _) => {
                let kept = fields
                    .iter()
                    .filter(|(key, _)| !self.leaves_out(key, |it| fields.contains_key(it)));
                let name = |key: &str| {
                    if spelling == Spelling::Pulumi {
                        key.to_lower_camel_case()
                    } else {
                        key.to_owned()
                    }
                };
                kept.map(|(key, (_, field))| (name(key), self.value(key, field, spelling)))
                    .collect()
            }
            (Shape::List(item), _) => json!([self.value(key, item, spelling)]),
            (Shape::Map(item), _) => json!({"never.renamed_key": self.value("", item, spelling)}),
            (Shape::Enum(values), _) if values[0] == "MULTI_TASK" => json!(values[0]),
            (Shape::Enum(values), _) => {
                json!(values[if self.zeros { values.len() - 1 } else { 0 }])
            }
            (Shape::Scalar("int"), "job_id" | "dbt_cloud_job_id") if spelling == Spelling::Wire => {
                json!(i64::MAX)
            }
            (Shape::Scalar("int"), "job_id" | "dbt_cloud_job_id") => json!(i64::MAX.to_string()),
            (Shape::Scalar("int"), _) => json!(if self.zeros { 0 } else { 7 }),
            (Shape::Scalar("float"), _) => json!(0.7),
            (Shape::Scalar("bool"), _) => json!(!self.zeros),
            (_, "definition" | "policy_family_definition_overrides") => {
                json!(r#"{"num_workers":{"type":"forbidden"}}"#)
            }
            (_, "policy_family_id") => json!("personal-vm"),
            _ => self.ids.get(key).cloned().unwrap_or_else(|| json!(format!("a \"{key}\" é"))),
        }
    }

    fn resources(&self, spelling: Spelling) -> [(&'static str, &'static str, Json); 5] {
        CREATES.map(|(kind, request)| {
            (kind, kind, self.value("", &Shape::of_request(request), spelling))
        })
    }

    /// Each object's write held its fields, no more and no fewer.
    #[track_caller]
    fn assert_sent(&self, site: &Site) {
        let writes = site.writes();
        for (kind, _, mut wanted) in self.resources(Spelling::Wire) {
            let permissions = wanted.as_object_mut().unwrap().shift_remove("access_control_list");
            let is_it = |sent: &Json| {
                let mut sent = sent.get("new_settings").unwrap_or(sent).clone();
                let fields = sent.as_object_mut().unwrap();
                fields.shift_remove("access_control_list");
                if fields.shift_remove("cluster_id").is_some() {
                    fields.insert("clone_from".into(), wanted["clone_from"].clone());
                }
                if kind == "ClusterPolicy" {
                    fields.shift_remove("policy_id");
                }
                sent == wanted
            };
            assert!(
                writes.iter().any(|it| is_it(&it.content)),
                "{kind} {wanted}\nis not in {writes:?}"
            );
            if let Some(permissions) = permissions {
                assert!(
                    writes.iter().any(|it| it.content["access_control_list"][0] == permissions[0])
                );
            }
        }
    }
}

#[test]
fn every_field_is_sent_as_written_and_converges_under_plumb() {
    let site = Site::new();
    let mut sample = Sample::new(&site);
    for zeros in [true, false] {
        sample.zeros = zeros;
        for (name, kind, properties) in sample.resources(Spelling::Pulumi) {
            site.declare(name, kind, properties);
        }
        site.up();
        sample.assert_sent(&site);
        site.assert_settled();
    }
    let ids = site.ids();
    for (kind, name) in [
        ("policy", "ClusterPolicy"),
        ("pool", "InstancePool"),
        ("cluster", "Cluster"),
        ("job", "Job"),
        ("pipeline", "Pipeline"),
    ] {
        site.by_hand(json!(["read", kind, ids[name]]));
    }
    assert_eq!(site.files_containing("a \\\"password"), [site.path("Pulumi.yaml")]);
    site.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(site.fake.objects(), 3);
}

#[test]
fn every_field_is_sent_as_written_and_converges_under_opentofu() {
    let site = Site::bare();
    let mut sample = Sample::new(&site);
    for zeros in [true, false] {
        sample.zeros = zeros;
        site.configure_tofu(&sample.resources(Spelling::Terraform));
        site.tofu_converges();
        sample.assert_sent(&site);
    }
    site.tofu(&["destroy", "-auto-approve"]).succeeds();
    assert_eq!(site.fake.objects(), 3);
}
