//! Functions, ephemeral resources, moves and imports, on providers that need no service.

use plumb_testkit::{json, tools};

use super::{assert_converged, count_calls, edit, project, sandbox};

#[test]
fn a_providers_function_is_called_with_named_arguments() {
    let stack = project(
        &["time"],
        "
variables:
  parsed:
    fn::invoke: {function: 'time:rfc3339Parse', arguments: {timestamp: '2024-02-29T12:00:00Z'}}
  hidden:
    fn::invoke:
      function: time:durationParse
      arguments: {duration: {fn::secret: 90m}}
      return: hours
  later:
    fn::invoke: {function: 'time:rfc3339Parse', arguments: {timestamp: '${now.rfc3339}'}, return: year}
resources:
  now: {type: 'time:Static', properties: {rfc3339: '2031-01-01T00:00:00Z'}}
outputs:
  day: ${parsed.weekdayName}
  hours: ${hidden}
  year: ${later}
",
    );
    stack.ok(&["up", "--yes"]);
    assert_eq!(stack.outputs(), json!({"day": "Thursday", "hours": 1.5, "year": 2031}));
    assert_eq!(stack.ok(&["stack", "output", "--json"]).json()["hours"], "[secret]");

    edit(&stack, "2024-02-29T12:00:00Z", "leap day");
    stack.run(&["preview"]).fails().says("`timestamp`: Error parsing RFC3339").says("Pulumi.yaml:");
}

#[test]
fn an_ephemeral_value_is_opened_by_each_run_and_never_stored() {
    let stack = project(
        &["random", "tls"],
        "
variables:
  key:
    fn::invoke: {function: 'tls:openPrivateKey', arguments: {algorithm: ED25519}}
  public:
    fn::invoke: {function: 'tls:getPublicKey', arguments: {privateKeyPem: '${key.privateKeyPem}'}}
resources:
  pet: {type: 'random:Pet'}
outputs:
  algorithm: ${key.algorithm}
",
    );
    assert_eq!(count_calls(&stack, &["up", "--yes"], ["OpenEphemeralResource"]), [2]);
    stack.assert_clean();

    let program = stack.read("Pulumi.yaml");
    for (from, to, key) in [
        ("Pet'}", "Pet', properties: {keepers: {pem: 'is ${key.privateKeyPem}'}}}", "keepers"),
        (
            "pet: {type: 'random:Pet'}",
            "file: {type: 'host:File', properties: {path: a, content: '${key.privateKeyPem}'}}",
            "content",
        ),
        (
            "Pet'}",
            "Pet', options: {replacementTrigger: '${key.privateKeyPem}'}}",
            "replacementTrigger",
        ),
        ("algorithm: ${key.algorithm}", "pem: ${key.privateKeyPem}", "pem"),
    ] {
        stack.write("Pulumi.yaml", &program);
        edit(&stack, from, to);
        let refusal = stack.run(&["up", "--yes", "--skip-preview"]).fails();
        refusal
            .says(&format!("`{key}` would store a value of an ephemeral resource"))
            .never_says("PRIVATE KEY");
    }
    stack
        .ok(&["stack", "export", "--show-secrets"])
        .never_says("PRIVATE KEY")
        .says("random:index/pet:Pet");
    assert!(!stack.exists("a"));
}

#[test]
fn generated_code_validates_and_plans_no_change() {
    let stack = project(&["random", "time"], "");
    let mut program = stack.read("Pulumi.yaml") + "resources:\n";
    for (name, token, id) in [
        ("days", "time:index/rotating:Rotating", "2099-01-01T00:00:00Z,0,0,30,0,0"),
        ("until", "time:index/rotating:Rotating", "2099-01-01T00:00:00Z,2099-06-01T00:00:00Z"),
        ("offset", "time:index/offset:Offset", "2020-02-12T06:36:13Z,0,0,7,0,0,0"),
        ("fixed", "time:index/static:Static", "2020-02-12T06:36:13Z"),
        ("pause", "time:index/sleep:Sleep", "1ms,"),
        ("number", "random:index/integer:Integer", "15,1,50"),
        ("word", "random:index/string:String", "quince"),
    ] {
        stack
            .ok(&["import", token, name, id, "--yes", "--out", "generated.yaml"])
            .never_says("need editing");
        program += stack.read("generated.yaml").split_once("resources:\n").unwrap().1;
        std::fs::remove_file(stack.path("generated.yaml")).unwrap();
    }
    stack.write("Pulumi.yaml", program);
    assert_converged(&stack);
}

#[test]
fn an_alias_to_another_type_has_the_provider_move_the_state() {
    let (stack, binary) = (sandbox(), tools::test_provider("terraform-provider-notes"));
    let package = |name: &str| {
        format!(
            "  {name}: {{source: terraform-provider, parameters: ['{}', --provider-name, {name}]}}\n",
            binary.display()
        )
    };
    let write = |note: &str, earlier: &str| {
        let aliases = format!("{{aliases: [{{type: '{earlier}'}}]}}");
        let packages = package("notes") + &package("memos");
        stack.program(&format!(
            "packages:\n{packages}resources:\n  note: {{{note}, options: {aliases}}}\n"
        ));
    };
    let (old, new) = ("notes:index/old:Old", "notes:index/new:New");
    let up = || {
        count_calls(
            &stack,
            &["up", "--yes", "--skip-preview"],
            ["MoveResourceState", "ApplyResourceChange"],
        )
    };
    write("type: 'notes:Old', properties: {body: {fn::secret: quince}}", old);
    stack.ok(&["stack", "init", "dev"]);
    assert_eq!(up(), [0, 1]);
    let before = stack.ok(&["stack", "export"]).stdout;

    for package in ["memos", "notes"] {
        stack.plumb(&["stack", "import"]).stdin(before.clone()).run().succeeds();
        write(&format!("type: '{package}:New', properties: {{text: {{fn::secret: quince}}}}"), old);
        stack.ok(&["preview"]).says("its state moves over from the type notes:index/old:Old");
        assert_eq!(up(), [1, 0], "nothing is applied");
        let state = stack.export();
        assert_eq!(state.resource("note")["type"], format!("{package}:index/new:New"));
        assert!(state.resource("note")["outputs"]["body"].is_null());
        assert_eq!(stack.files_containing("quince"), [stack.path("Pulumi.yaml")]);
        assert_converged(&stack);
    }

    write("type: 'notes:Old', properties: {body: quince}", new);
    stack
        .run(&["up", "--yes", "--skip-preview"])
        .fails()
        .says("`notes_new` cannot become `notes_old`: there is no way back");
    assert_eq!(stack.export().resource("note")["type"], new);
}
