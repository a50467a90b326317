//! A schema whose every name and text tries to be code.

use plumb_testkit::{Json, json};

/// Leaves a comment or a string in some language, and then fails to compile or to run.
pub const BREAKOUT: &str = "*/ BROKE( \"\"\" \" ' ` ${x} \\\n\r\u{2028}\u{feff}\0+build ignore\n\
    +build ignore\n//go:build ignore\n<script>alert(1)</script> | [a](javascript:b)\n```\n# Title \\";

const NAMES: [&str; 26] = [
    "class",
    "default",
    "func",
    "type",
    "lambda",
    "self",
    "__self__",
    "__proto__",
    "opts",
    "args",
    "str",
    "get",
    "items",
    "elementType",
    "fooBar",
    "foo_bar",
    "FooBar",
    "foo-bar",
    "3d",
    "größe",
    "../../escape",
    "a\"b`c\\",
    "index",
    "Promise",
    "a_linux",
    "",
];

/// Few, since Go compiles each by itself.
const MODULES: [&str; 4] = ["default", "lambda", "../3d\"", "types"];

pub fn schema() -> Json {
    let docs = json!({"description": BREAKOUT, "deprecationMessage": BREAKOUT});
    let with_docs = |mut definition: Json| {
        definition.as_object_mut().unwrap().extend(docs.as_object().unwrap().clone());
        definition
    };
    let reference = |token: &str| json!({"$ref": format!("#/types/{}", token.replace('/', "%2F"))});
    let text = with_docs(
        json!({"type": "string", "default": BREAKOUT, "defaultInfo": {"environment": [BREAKOUT]}}),
    );
    let named = NAMES.iter().filter(|name| !name.is_empty());
    let every_name: Json = named.map(|name| (*name, text.clone())).collect();
    let members: Vec<_> =
        NAMES.iter().chain([&BREAKOUT]).map(|name| with_docs(json!({"value": name}))).collect();
    let (mut types, mut resources, mut functions) = (json!({}), json!({}), json!({}));
    for (at, name) in NAMES.iter().enumerate() {
        // Each module uses the next, and the last the first.
        let next = format!("hostile:{}:Link", MODULES[(at + 1) % MODULES.len()]);
        let link = json!({"next": reference(&next)});
        types[format!("hostile:{}:Link", MODULES[at % MODULES.len()])] =
            json!({"type": "object", "properties": link, "required": ["next"]});
        types[format!("hostile:index:{name}")] =
            with_docs(json!({"type": "object", "properties": link}));
        resources[format!("hostile:index:{name}")] = with_docs(json!({"inputProperties": link}));
        functions[format!("hostile:index:{name}")] =
            with_docs(json!({"inputs": {"properties": link}}));
    }
    let own = json!({"again": reference("hostile:index:ThingArgs")});
    types["hostile:index:ThingArgs"] =
        json!({"type": "object", "properties": own, "required": ["again"]});
    types["hostile:index:Thing"] = json!({"type": "object", "properties": every_name});
    types["hostile:index:Choice"] = with_docs(json!({"type": "string", "enum": members}));
    resources["hostile:index:Thing"] = with_docs(json!({
        "inputProperties": every_name,
        "properties": every_name,
        "stateInputs": {"properties": every_name},
        "aliases": [{"type": BREAKOUT}],
    }));
    functions["hostile:index:getThing"] =
        json!({"inputs": {"properties": every_name}, "outputs": {"properties": every_name}});
    json!({
        "name": "hostile",
        "description": BREAKOUT,
        "pluginDownloadURL": BREAKOUT,
        "config": {"variables": every_name},
        "types": types,
        "resources": resources,
        "functions": functions,
    })
}
