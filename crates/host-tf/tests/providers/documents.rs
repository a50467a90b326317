//! Whole package schemas, and how they compare with those of Pulumi's bridge.

use std::collections::BTreeMap;

use plumb_cty::bridge::{Definition, Kind, PackageDocument, Parameters, Tokens};
use plumb_cty::{Field, Type};
use plumb_host_tf::{Options, TerraformLauncher};
use plumb_model::PackageDeclaration;
use plumb_ports::{Launcher, Log};
use plumb_schema::{JsonSchema, PackageSchema};
use plumb_testkit::{Json, json, terraform, tools};

use crate::harness::sandbox;

async fn document(source: &str) -> String {
    let (sandbox, log) = (sandbox(), Log::channel().0);
    let mirrors = vec![tools::terraform_mirror(), terraform::mirror()];
    let launcher = TerraformLauncher::new(Options {
        mirrors,
        project_dir: sandbox.project(),
        provider_logs: false,
    });
    let declaration = PackageDeclaration { parameters: vec![source.into()], ..Default::default() };
    launcher
        .schema_document(&launcher.resolve(&declaration, &log).await.unwrap(), &log)
        .await
        .unwrap()
}

/// Each name, type, secret flag and list of required properties, by its path in the document.
fn facts(document: &Json) -> BTreeMap<String, Json> {
    fn collect(json: &Json, path: String, is_table: bool, facts: &mut BTreeMap<String, Json>) {
        let Some(entries) = json.as_object() else { return drop(facts.insert(path, json.clone())) };
        for (key, item) in entries {
            if is_table || !["description", "deprecationMessage"].contains(&key.as_str()) {
                let holds_names = !is_table
                    && ["properties", "inputProperties", "variables"].contains(&key.as_str());
                collect(item, format!("{path} {key}"), holds_names, facts);
            }
        }
    }
    let mut facts = BTreeMap::new();
    for key in ["name", "version", "meta", "config", "provider", "types", "resources", "functions"]
    {
        collect(&document[key], key.into(), false, &mut facts);
    }
    facts.retain(|_, fact| !fact.is_null());
    for (path, fact) in &mut facts {
        // Of the lists, only that of positional arguments has an order that matters.
        if let Some(names) = fact.as_array_mut().filter(|_| !path.ends_with("multiArgumentInputs"))
        {
            names.sort_by_key(Json::to_string);
        }
    }
    facts
}

#[track_caller]
fn assert_same_facts(what: &str, ours: &BTreeMap<String, Json>, theirs: &BTreeMap<String, Json>) {
    let paths = theirs.keys().chain(ours.keys().filter(|path| !theirs.contains_key(*path)));
    let differing = paths.filter(|path| ours.get(*path) != theirs.get(*path));
    let show = |fact: Option<&Json>| fact.map_or("nothing".into(), Json::to_string);
    let lines: Vec<String> = differing
        .map(|path| {
            format!("{path}: ours {}, theirs {}", show(ours.get(path)), show(theirs.get(path)))
        })
        .collect();
    assert!(theirs.len() > 10, "{what} has no facts");
    assert!(
        lines.is_empty(),
        "{what}: {} differ\n{}",
        lines.len(),
        lines[..lines.len().min(25)].join("\n")
    );
}

#[tokio::test]
async fn every_aws_type_maps_to_a_schema_that_can_be_read_back() {
    let schema = JsonSchema::parse(document("hashicorp/aws").await).unwrap();
    let (resources, functions) = (schema.resource_tokens(), schema.function_tokens());
    assert_eq!(resources.len(), 1659);
    assert!(functions.len() > 600, "{}", functions.len());
    // Reading one fails if it refers to a type that the document lacks.
    for token in &resources {
        assert!(schema.resource(token).unwrap().is_some());
    }
    for token in &functions {
        assert!(schema.function(token).unwrap().is_some());
    }
    let rule = "aws:index/SecurityGroupIngress:SecurityGroupIngress";
    assert!(schema.named_type(rule).unwrap().is_some());
    assert!(schema.provider().unwrap().inputs.properties["secretKey"].description.is_some());
    assert_eq!(schema.base_plugin().unwrap().name, "terraform-provider");
}

#[tokio::test]
async fn a_document_has_descriptions_deprecations_secrets_and_functions() {
    let random: Json = serde_json::from_str(&document("hashicorp/random").await).unwrap();
    let password = &random["resources"]["random:index/password:Password"];
    assert_eq!(password["properties"]["result"]["secret"], true);
    let deprecation = password["inputProperties"]["number"]["deprecationMessage"].as_str().unwrap();
    assert!(deprecation.contains("`numeric`"), "{deprecation}");
    let length = password["inputProperties"]["length"]["description"].as_str().unwrap();
    assert!(length.contains("`minUpper`"), "{length}");
    let ephemeral = &random["functions"]["random:index/openPassword:openPassword"];
    assert!(ephemeral["description"].as_str().unwrap().contains("never stored"));

    let time: Json = serde_json::from_str(&document("hashicorp/time").await).unwrap();
    let parse = &time["functions"]["time:index/rfc3339Parse:rfc3339Parse"];
    assert_eq!(parse["multiArgumentInputs"], json!(["timestamp"]));
    assert_eq!(parse["outputs"]["properties"]["isoWeek"], json!({"type": "number"}));
}

#[tokio::test]
async fn documents_match_those_that_the_bridge_makes_of_the_same_binaries() {
    let Some(peer) = terraform::peer_with_bridge() else { return };
    let wanted =
        std::env::var("BRIDGE_PROVIDERS").unwrap_or("helm postgresql random time tls vault".into());
    let bridge = format!("terraform-provider@{}", terraform::BRIDGE_VERSION);
    for name in wanted.split(' ') {
        let mut sandbox = sandbox();
        let _nowhere = sandbox.use_bridge(&peer);
        let places = [tools::terraform_mirror(), terraform::mirror()]
            .map(|mirror| mirror.join(tools::terraform_source(name)));
        let binary = places.iter().flat_map(|place| sandbox.files(place)).next().unwrap();
        let link = sandbox.path(format!("terraform-provider-{name}"));
        std::os::unix::fs::symlink(binary, &link).unwrap();
        let link = link.to_str().unwrap();
        let asking = sandbox.pulumi(&peer, &["package", "get-schema", &bridge, link]);
        let (mut theirs, mut ours) = (
            facts(&asking.run().succeeds().json()),
            facts(&serde_json::from_str(&document(link).await).unwrap()),
        );
        // The bridge has no ephemeral resources, and Pulumi adds these when it prints a schema.
        ours.retain(|path, _| !path.contains(":index/open") || theirs.contains_key(path));
        theirs.retain(|path, _| ours.contains_key(path) || !path.ends_with(" type"));
        assert_same_facts(name, &ours, &theirs);
    }
}

/// A golden schema has no provider to go with it, so one is worked back from its properties. What
/// this checks is all that follows from them: tokens, plurals, the names of types, what is required.
#[test]
fn the_golden_schemas_follow_from_their_own_properties() {
    let Some(folder) = terraform::bridge_testdata() else { return };
    let mut files = sandbox().files(folder.join("TestSchemaGeneration"));
    files.retain(|file| !file.ends_with("unparameterized.golden"));
    assert!(files.len() >= 5, "{files:?}");
    for file in files {
        let golden: Json = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let (mut ours, theirs) = (facts(&remake(&golden)), facts(&golden));
        // Some are older than that method.
        ours.retain(|path, _| {
            !path.contains("terraformConfig") || !golden["provider"]["methods"].is_null()
        });
        assert_same_facts(&file.to_string_lossy(), &ours, &theirs);
    }
}

fn remake(golden: &Json) -> Json {
    let (name, parameters) = (golden["name"].as_str().unwrap(), Parameters::default());
    let by_name = |section: &str, lead: &str| -> BTreeMap<String, &Json> {
        let members = golden[section].as_object().into_iter().flatten();
        let stems = members.filter_map(|(token, spec)| {
            Some((token.rsplit(':').next()?.strip_prefix(lead)?, spec))
        });
        stems.map(|(stem, spec)| (format!("{name}{}", snake_case(stem)), spec)).collect()
    };
    let (resources, sources) = (by_name("resources", ""), by_name("functions", "get"));
    let [resource_names, source_names] =
        [&resources, &sources].map(|all| Vec::from_iter(all.keys().map(String::as_str)));
    let tokens = Tokens::new(name, &parameters, &resource_names, &source_names);

    let mut document =
        PackageDocument::new(name, golden["version"].as_str().unwrap(), &parameters, "0.0.0");
    let mut add = |kind, token: &str, ty| {
        let (token, name) = (token.to_owned(), String::new());
        document.add(&Definition {
            kind,
            token,
            name,
            version: 0,
            ty,
            deprecation: None,
            description: None,
        });
    };
    let (provider, config) = (&golden["provider"], &golden["config"]);
    let inputs = &provider["inputProperties"];
    add(
        Kind::Provider,
        &format!("pulumi:providers:{name}"),
        object(golden, inputs, inputs, &provider["requiredInputs"], &config["defaults"]),
    );
    for (token, spec) in tokens.resources.iter().map(|(token, name)| (token, resources[name])) {
        add(
            Kind::Resource,
            token,
            object(
                golden,
                &spec["properties"],
                &spec["inputProperties"],
                &spec["requiredInputs"],
                &spec["required"],
            ),
        );
    }
    for (token, spec) in tokens.data_sources.iter().map(|(token, name)| (token, sources[name])) {
        let (inputs, outputs) = (&spec["inputs"], &spec["outputs"]);
        add(
            Kind::DataSource,
            token,
            object(
                golden,
                &outputs["properties"],
                &inputs["properties"],
                &inputs["required"],
                &outputs["required"],
            ),
        );
    }
    serde_json::from_str(&document.finish()).unwrap()
}

fn object(golden: &Json, all: &Json, inputs: &Json, needed: &Json, always: &Json) -> Type {
    let field = |(key, spec): (&String, &Json)| {
        let lists = |names: &Json| {
            names.as_array().is_some_and(|names| names.contains(&key.as_str().into()))
        };
        Field {
            required: lists(needed),
            optional: !lists(needed) && !inputs[key].is_null(),
            computed: !lists(needed) && lists(always),
            sensitive: spec["secret"] == true,
            ..Field::new(snake_case(key), type_of(golden, spec))
        }
    };
    Type::object(all.as_object().into_iter().flatten().map(field).collect())
}

fn type_of(golden: &Json, spec: &Json) -> Type {
    match (spec["type"].as_str(), spec["$ref"].as_str().and_then(|to| to.strip_prefix("#/types/")))
    {
        (_, Some(token)) => {
            let spec = &golden["types"][token];
            let names = |hint| spec["language"]["nodejs"].get(hint).unwrap_or(&spec["required"]);
            object(
                golden,
                &spec["properties"],
                &spec["properties"],
                names("requiredInputs"),
                names("requiredOutputs"),
            )
        }
        (Some("boolean"), _) => Type::Bool,
        (Some("number"), _) => Type::Number,
        (Some("string"), _) => Type::String,
        (Some("array"), _) => Type::List(type_of(golden, &spec["items"]).into()),
        (Some("object"), _) => Type::Map(type_of(golden, &spec["additionalProperties"]).into()),
        _ => Type::Dynamic,
    }
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().map(|letter| match letter.is_ascii_uppercase() {
        true => format!("_{}", letter.to_ascii_lowercase()),
        false => letter.to_string(),
    });
    letters.collect()
}
