//! `--all`, and `stack graph --all`.

mod order;
mod running;

use plumb_testkit::{Json, Output, Sandbox, json};

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_plumb"))
}

fn run(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

/// A YAML project in `infra/<name>`. It logs to `events`, and fails while `<name>.broken` exists.
fn project(sandbox: &Sandbox, name: &str, upstream: &[&str]) {
    let step =
        |verb| format!("test ! -e ../../{name}.broken && echo {verb} {name} >> ../../events");
    commanding(sandbox, name, upstream, &step("create"), &step("delete"));
}

fn commanding(sandbox: &Sandbox, name: &str, upstream: &[&str], create: &str, delete: &str) {
    let mut resources = json!({"job": {"type": "host:Command", "properties": {"create": create, "delete": delete}}});
    for other in upstream {
        let properties = json!({"name": format!("organization/{other}/${{pulumi.stack}}")});
        resources[other] =
            json!({"type": "pulumi:pulumi:StackReference", "properties": properties});
    }
    let text = format!("name: {name}\nruntime: yaml\nresources: {resources}\n");
    sandbox.write(format!("infra/{name}/Pulumi.yaml"), text);
}

/// Names the stack without the cost of creating it.
fn stack_file(sandbox: &Sandbox, folder: &str, text: &str) {
    sandbox.write(format!("{folder}/Pulumi.dev.yaml"), text);
}

/// The names of the projects in each layer.
fn layers(sandbox: &Sandbox) -> Json {
    let graph = run(sandbox, "stack graph --all --json --stack dev").succeeds().json();
    let names = |layer: &Json| {
        Json::from_iter(layer.as_array().unwrap().iter().map(|stack| stack["project"].clone()))
    };
    graph["layers"].as_array().unwrap().iter().map(names).collect()
}

/// The result of each project, from a report in JSON.
fn results(output: &Output) -> Json {
    let result = |it: &Json| (it["project"].as_str().unwrap().to_owned(), it["result"].clone());
    output.json()["stacks"].as_array().unwrap().iter().map(result).collect()
}
