use plumb_cty::bridge::{self, Marks, Origin, Parameters, Remote, SecretTexts, Tokens, WriteOnly};
use plumb_cty::{Field, Type};
use serde_json::json;

use crate::{attribute, block, computed, optional_computed, properties, required, resource, value};

const LIST: &str = r#"["list","string"]"#;

fn database() -> Type {
    Type::object(vec![
        computed(attribute("id", "string")),
        required(attribute("disk_size", "number")),
        attribute("owner", "string"),
        attribute("tags", r#"["map","string"]"#),
        computed(attribute("tags_all", r#"["map","string"]"#)),
        attribute("zone", r#"["set","string"]"#),
        Field { sensitive: true, ..attribute("password", "string") },
        block(
            "login",
            Type::List,
            1,
            vec![
                attribute("user", "string"),
                Field { write_only: true, ..attribute("key_wo", "string") },
            ],
        ),
        block("replica", Type::List, 2, vec![attribute("public", "bool")]),
    ])
}

#[test]
fn lists_get_the_bridges_plurals() {
    let pairs = "policy:policies key:keys address:addresses match:matches status:statuses alias:aliases \
        index:indices allowed:alloweds cors_rule:corsRules ipv6_cidr_blocks:ipv6CidrBlocks criterium:criteria \
        metadata:metadatas media:media shelf:shelves child:children analysis:analyses archive:arc ox:oxen";
    for (name, expected) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
        assert_eq!(Type::object(vec![attribute(name, LIST)]).fields()[0].property, expected);
    }
}

#[test]
fn a_single_item_block_and_a_taken_plural_stay_singular() {
    let ty = Type::object(vec![
        attribute("_a_b_", "string"),
        block("boot_disk", Type::Set, 1, vec![]),
        attribute("rule", LIST),
        attribute("rules", "string"),
    ]);
    let names: Vec<&str> = ty.fields().iter().map(|field| field.property.as_str()).collect();
    assert_eq!(names, ["_aB_", "bootDisk", "rule", "rules"]);
}

#[test]
fn tokens_follow_the_bridge() {
    let resources =
        ["b2_bucket_file", "b2_provider", "b2_3d_model", "b2_a_b", "b2_ab", "b2_left_out"];
    let parameters = Parameters { excludes: vec!["b2_left_out".into()], ..Parameters::default() };
    let tokens = Tokens::new("store", &parameters, &resources, &["b2_account_info"]);
    let expected = [
        "aB:AB",
        "abV2:AbV2",
        "bucketFile:BucketFile",
        "storeProvider:StoreProvider",
        "threeDModel:ThreeDModel",
    ];
    assert_eq!(
        Vec::from_iter(tokens.resources.into_keys()),
        expected.map(|end| format!("store:index/{end}"))
    );
    assert_eq!(tokens.data_sources["store:index/getAccountInfo:getAccountInfo"], "b2_account_info");
}

#[test]
fn the_parameterization_value_is_the_bridges() {
    let remote =
        Remote { url: "registry.opentofu.org/hashicorp/random".into(), version: "3.3.0".into() };
    let encoded = Parameters { remote: Some(remote), ..Parameters::default() }.encode();
    assert_eq!(
        encoded,
        br#"{"remote":{"url":"registry.opentofu.org/hashicorp/random","version":"3.3.0"}}"#
    );
}

#[test]
fn a_settable_id_is_renamed_and_a_name_is_never_required() {
    let fields = vec![
        optional_computed(attribute("id", "string")),
        attribute("bucket_id", "string"),
        attribute("urn", "string"),
        required(attribute("name", "string")),
    ];
    let mut bucket = resource("b2_bucket", Type::object(fields));
    bucket.avoid_reserved_names("b2", "b2");
    let inputs = bucket.resource_schema().inputs.properties;
    assert_eq!(Vec::from_iter(inputs.keys()), ["b2BucketId", "b2Urn", "bucketId", "name"]);
    assert_eq!(inputs["bucketId"].terraform_name.as_deref(), Some("bucket_id"));
    assert!(!inputs["name"].required);
    assert_eq!(bucket.id(&value(&bucket.ty, json!({"b2BucketId": "7"}))), "7");
    assert_eq!(
        resource("b2_key", Type::object(vec![])).id(&plumb_cty::Cty::Object(vec![])),
        "missing ID"
    );
}

#[test]
fn every_fault_in_the_inputs_is_reported_at_its_path() {
    let inputs = json!({"disk_size": 1, "id": "x", "onwer": "me", "tags": [], "replicas": [{"public": 3}, {}, {}]});
    let errors = bridge::to_cty(&database(), &properties(inputs), Origin::Program).unwrap_err();
    let expected = "`diskSize` is required
`id` is computed by the provider and cannot be set
`replicas[0].public` must be a boolean, not a number
`replicas` takes at most 2 items, but has 3
`tags` must be an object, not a list
`disk_size` is not a known property
hint: that is Terraform's spelling; write `diskSize`
`onwer` is not a known property
hint: did you mean `owner`?";
    assert_eq!(errors.to_string(), expected);
    assert_eq!(errors[2].path.as_ref().unwrap().to_string(), "replicas[0].public");
}

#[test]
fn a_providers_configuration_may_be_text() {
    let text =
        properties(json!({"diskSize": "5", "owner": "[1]", "replicas": r#"[{"public": "true"}]"#}));
    let typed =
        value(&database(), json!({"diskSize": 5, "owner": "[1]", "replicas": [{"public": true}]}));
    assert_eq!(bridge::to_cty(&database(), &text, Origin::Configuration), Ok(typed));
    assert!(bridge::to_cty(&database(), &text, Origin::Program).is_err());
}

#[test]
fn marks_return_by_path_by_schema_and_by_content() {
    let inputs = properties(json!({
        "diskSize": {"secret": 5}, "tags": {"a": {"secret": "quince"}, "b": "open"}, "zones": [{"secret": "z"}, "a"],
    }));
    let state = json!({
        "id": "db-quince", "diskSize": 5, "owner": "lazy", "password": "p", "zones": ["a", "z"],
        "tags": {"a": "changed", "b": "open"}, "tagsAll": {"a": "cXVpbmNl", "b": "open"},
    });
    let mut texts = SecretTexts::default();
    texts.learn(&inputs);
    let marks = Marks { like: &[&inputs], texts: Some(&texts) };
    let expected = json!({
        "id": {"secret": "db-quince"}, "diskSize": {"secret": 5}, "owner": "lazy", "password": {"secret": "p"},
        "zones": {"secret": ["a", "z"]}, "replicas": [],
        "tags": {"a": {"secret": "changed"}, "b": "open"}, "tagsAll": {"a": {"secret": "cXVpbmNl"}, "b": "open"},
    });
    assert_eq!(
        bridge::to_properties(&database(), &value(&database(), state), marks),
        properties(expected)
    );
    assert_eq!(texts.mask("db-quince"), "db-[secret]");
}

#[test]
fn write_only_values_come_out_of_the_inputs_and_go_back() {
    let mut inputs = properties(json!({"password": "p", "login": {"user": "u", "keyWo": "k"}}));
    bridge::mark_sensitive(&database(), &mut inputs);
    let taken = WriteOnly::take_from(&database(), &mut inputs);
    assert_eq!(inputs, properties(json!({"password": {"secret": "p"}, "login": {"user": "u"}})));
    let whole =
        json!({"password": {"secret": "p"}, "login": {"user": "u", "keyWo": {"secret": "k"}}});
    assert_eq!(taken.put_back(inputs), properties(whole));
}
