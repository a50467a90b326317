//! The rules by which object types get their names, and functions their arguments.

use plumb_cty::bridge::{Definition, Function, Kind, PackageDocument, Parameters};
use plumb_cty::{Cty, Field, Type};
use serde_json::{Value as Json, json};

use crate::{attribute, block, computed, optional_computed, properties, required, resource};

fn document(definitions: Vec<(Kind, &str, Vec<Field>)>) -> Json {
    let mut document = PackageDocument::new("shop", "2.1.0", &Parameters::default(), "1.0.0");
    for (kind, member, fields) in definitions {
        let token = format!("shop:index/module:{member}");
        document.add(&Definition { kind, token, ..resource(member, Type::object(fields)) });
    }
    serde_json::from_str(&document.finish()).unwrap()
}

fn type_names(document: &Json) -> Vec<&str> {
    document["types"]
        .as_object()
        .unwrap()
        .keys()
        .map(|token| token.rsplit(':').next().unwrap())
        .collect()
}

fn list(name: &str) -> Field {
    block(name, Type::List, 0, vec![attribute("note", "string")])
}

#[test]
fn a_type_is_named_for_its_owner_and_the_singular_of_its_property() {
    let names =
        ["alias", "cache", "cors_rule", "criteria", "ingress", "policy", "status", "sub_index"];
    let mut fields = Vec::from(names.map(list));
    fields.push(block("settings", Type::Set, 1, vec![list("entry")]));
    fields.push(attribute("zones", r#"["map",["object",{"size":"number"}]]"#));
    let document = document(vec![
        (Kind::Resource, "Site", fields),
        (Kind::DataSource, "getSite", vec![list("rule")]),
    ]);
    let expected = "SiteAlias SiteCache SiteCorsRule SiteCriteria SiteIngress SitePolicy SiteSettings \
        SiteSettingsEntry SiteStatus SiteSubIndex SiteZones getSiteRule";
    assert_eq!(type_names(&document).join(" "), expected);
    let inputs = &document["resources"]["shop:index/module:Site"]["inputProperties"];
    assert_eq!(inputs["settings"], json!({"$ref": "#/types/shop:index/SiteSettings:SiteSettings"}));
    assert_eq!(inputs["policies"]["items"]["$ref"], "#/types/shop:index/SitePolicy:SitePolicy");
}

#[test]
fn types_that_would_share_a_name_stay_apart() {
    let other = block("rule", Type::List, 0, vec![attribute("size", "number")]);
    let document = document(vec![
        (Kind::Resource, "Site", vec![list("cors_rule")]),
        (Kind::Resource, "SiteCors", vec![other]),
    ]);
    assert_eq!(type_names(&document), ["SiteCorsRule", "SiteCorsRuleV2"]);
}

#[test]
fn what_is_required_differs_between_inputs_and_outputs() {
    let flagged = || {
        let text = |name| attribute(name, "string");
        vec![
            required(text("name")),
            text("note"),
            optional_computed(text("shade")),
            computed(text("stamp")),
        ]
    };
    let fields = || [flagged(), vec![block("part", Type::List, 1, flagged())]].concat();
    let document =
        document(vec![(Kind::Resource, "Site", fields()), (Kind::DataSource, "getSite", fields())]);

    let site = &document["resources"]["shop:index/module:Site"];
    assert_eq!(site["required"], json!(["name", "shade", "stamp"]));
    assert_eq!(site["requiredInputs"], Json::Null, "the name can be automatic");
    assert!(
        site["inputProperties"]["stamp"].is_null()
            && !site["stateInputs"]["properties"]["stamp"].is_null()
    );
    let part = &document["types"]["shop:index/SitePart:SitePart"];
    assert_eq!(part["required"], json!(["name"]));
    assert_eq!(part["language"]["nodejs"], json!({"requiredOutputs": ["name", "shade", "stamp"]}));

    assert_eq!(
        document["functions"]["shop:index/module:getSite"]["inputs"]["required"],
        json!(["name"])
    );
    let part = &document["types"]["shop:index/getSitePart:getSitePart"];
    assert_eq!(part["required"], json!(["name", "shade", "stamp"]));
    assert_eq!(part["language"]["nodejs"], json!({"requiredInputs": ["name"]}));
}

#[test]
fn a_providers_blocks_have_a_type_for_the_resource_and_one_for_the_configuration() {
    let document = document(vec![(Kind::Provider, "shop", vec![list("assume_role")])]);
    let tokens: Vec<&String> = document["types"].as_object().unwrap().keys().collect();
    assert_eq!(
        tokens,
        ["shop:config/assumeRoles:assumeRoles", "shop:index/ProviderAssumeRole:ProviderAssumeRole"]
    );
    assert_eq!(
        document["parameterization"]["baseProvider"],
        json!({"name": "terraform-provider", "version": "1.0.0"})
    );
}

fn join() -> Function {
    let parameters = vec![required(attribute("the_glue", "string")), attribute("", "number")];
    let rest = Some(required(attribute("the_glue", "string")));
    Function::new("shop:index/join:join".into(), "join".into(), parameters, rest, Type::String)
}

#[test]
fn a_function_takes_its_positional_and_variadic_arguments_by_name() {
    let (join, text) = (join(), |text: &str| Cty::String(text.into()));
    let values = |given| {
        join.arguments(&properties(given))
            .map(|all| Vec::from_iter(all.into_iter().map(|(_, value)| value)))
    };
    let given = json!({"theGlue": "-", "theGlue2": ["a", 7]});
    assert_eq!(values(given).unwrap(), [text("-"), Cty::Null, text("a"), text("7")]);
    assert!(values(json!({"arg2": 1})).unwrap_err().to_string().contains("`theGlue` is required"));
    assert!(
        values(json!({"theGlue": "", "theGlue2": [null]}))
            .unwrap_err()
            .to_string()
            .contains("null item")
    );
    assert_eq!(join.argument_path(3).unwrap().to_string(), "theGlue2");
    assert_eq!(join.reply(text("a-7"), true), properties(json!({"result": {"secret": "a-7"}})));
    assert_eq!(join.reply(Cty::Unknown, false), properties(json!({"result": "?"})));

    let mut document = PackageDocument::new("shop", "1.0.0", &Parameters::default(), "1.0.0");
    document.add_function(&join);
    let spec = &serde_json::from_str::<Json>(&document.finish()).unwrap()["functions"]["shop:index/join:join"];
    assert_eq!(spec["multiArgumentInputs"], json!(["theGlue", "arg2", "theGlue2"]));
    assert_eq!(
        (&spec["inputs"]["required"], &spec["outputs"]),
        (&json!(["theGlue"]), &json!({"type": "string"}))
    );
}
