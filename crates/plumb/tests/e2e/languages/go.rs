use super::{UP, assert_large_config_arrives, sandbox, set_runtime};

const READS_CONFIG: &str = r#"package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		fmt.Println("the token is", config.Require(ctx, "token"))
		ctx.Export("bytes", pulumi.Int(len(config.Get(ctx, "large"))))
		ctx.Export("token", config.RequireSecret(ctx, "token"))
		ctx.Export("where", pulumi.Sprintf("%s/%s/%s", ctx.Organization(), ctx.Project(), ctx.Stack()))
		return nil
	})
}
"#;

#[test]
fn source_takes_a_megabyte_of_configuration_and_a_binary_what_fits_in_a_variable() {
    let mut sandbox = sandbox();
    sandbox.go_project(READS_CONFIG);
    assert_large_config_arrives(&sandbox);

    set_runtime(&sandbox, "go", "binary: bin/program");
    sandbox.run(UP).fails().says("128 KiB").says("remove the option `binary`");
    sandbox.ok(&["config", "set", "large", "small"]);
    sandbox.run(UP).fails().says("go build -o bin/program");

    set_runtime(&sandbox, "go", "buildTarget: bin/program");
    sandbox.ok(&["preview"]);
    set_runtime(&sandbox, "go", "binary: bin/program");
    sandbox.write("main.go", "no longer Go");
    sandbox.ok(UP);
    assert_eq!(sandbox.outputs()["bytes"], 5);

    sandbox.ok(&["config", "rm", "token"]);
    let output = sandbox.run(UP).fails().says("configuration variable 'token'");
    output.says("main.go:12").never_says("require.go");
}

#[test]
fn a_program_that_cannot_be_built_says_why() {
    let mut sandbox = sandbox();
    sandbox.go_project("package main\n\nfunc main() { missing() }\n");
    sandbox.run(UP).fails().stdout_has("main.go:3:15: undefined: missing");
    sandbox.write("main.go", "package library\n");
    sandbox.run(UP).fails().says("is a library");
    set_runtime(&sandbox, "go", "binary: a, buildTarget: b");
    sandbox.run(UP).fails().says("exclude each other").says("Pulumi.yaml:4:");

    set_runtime(&sandbox, "go", "");
    let bin = sandbox.bin();
    sandbox.set_env("PATH", bin).run(UP).fails().says("install Go");
}

#[test]
fn a_binary_with_the_reader_takes_a_megabyte_of_configuration() {
    let mut sandbox = sandbox();
    sandbox.go_project(READS_CONFIG);
    let go = sandbox.root().join("languages/go");
    let build = || sandbox.command(&go, &["build", "-ldflags=-s -w", "-o", "program"]).run();
    set_runtime(&sandbox, "go", "binary: program");
    super::stack_with_large_config(&sandbox);
    build().succeeds();
    let advice = sandbox.run(UP).fails().text();

    let reader = advice.find("package main").unwrap()..=advice.rfind('}').unwrap();
    sandbox.write("config.go", &advice[reader]);
    build().succeeds();
    sandbox.ok(UP);
    assert_eq!(sandbox.outputs()["bytes"], super::LARGE_BYTES);
}
