use plumb_testkit::languages::Sdk;
use plumb_testkit::{json, wait_until};

use super::{UP, append, assert_large_config_arrives, sandbox, set_runtime};

const FILE: &str = r#"
const pulumi = require("@pulumi/pulumi");
const file = (name, content = name) =>
  new pulumi.CustomResource("host:index:File", name, { path: name, content });
"#;

const READS_CONFIG: &str = r#"
const pulumi = require("@pulumi/pulumi");
const config = new pulumi.Config();
console.log(`the token is ${config.require("token")}`);
require("node:child_process").execSync("true");
exports.bytes = Buffer.byteLength(config.require("large"));
exports.token = config.requireSecret("token");
exports.where = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
"#;

#[test]
fn a_megabyte_of_configuration_reaches_the_current_and_the_old_sdk() {
    for sdk in [Sdk::Current, Sdk::Old] {
        let mut sandbox = sandbox();
        sandbox.node_project(READS_CONFIG).link_node_sdk(".", sdk);
        assert_large_config_arrives(&sandbox);
    }
}

#[test]
fn typescript_and_modules_run_in_each_of_the_sdks_modes() {
    let mut sandbox = sandbox();
    sandbox.typescript_project("const mode: string = 'commonjs'; export { mode };");
    let mode = || {
        sandbox.ok(UP);
        sandbox.outputs()["mode"].clone()
    };
    assert_eq!(mode(), "commonjs");

    sandbox.write("package.json", r#"{"name": "demo", "type": "module"}"#);
    sandbox.write("index.ts", "export const mode: string = await Promise.resolve('module');");
    assert_eq!(mode(), "module");

    set_runtime(&sandbox, "nodejs", "typescript: false, nodeargs: \"--import tsx --title 'a b'\"");
    sandbox.write(
        "index.ts",
        "enum By { Tsx = 'tsx' }; export const mode = `${By.Tsx} ${process.title}`;",
    );
    assert_eq!(mode(), "tsx a b");

    set_runtime(&sandbox, "nodejs", "typescript: false");
    append(&sandbox, "Pulumi.yaml", "main: lib/entry.js\n");
    sandbox.write("lib/entry.js", "export const mode = await process.cwd().split('/').at(-1);");
    assert_eq!(mode(), "lib");
}

#[test]
fn a_type_error_under_the_named_tsconfig_stops_the_program() {
    let mut sandbox = sandbox();
    sandbox.typescript_project("export function same(value) { return value; }");
    sandbox.unset_env("PULUMI_NODEJS_TRANSPILE_ONLY");
    set_runtime(&sandbox, "nodejs", "tsconfig: strict.json");
    let options = json!({"compilerOptions": {"noImplicitAny": true, "types": [], "lib": ["es5"]}});
    sandbox.write("strict.json", options.to_string());
    sandbox.run(UP).fails().says("Unable to compile TypeScript").says("index.ts(1,22)");
}

#[test]
fn an_error_from_inside_the_sdk_ends_and_shows_the_users_frames_first() {
    let mut sandbox = sandbox();
    sandbox.node_project(&format!("{FILE}function mine() {{ file(''); }}\nmine();"));
    let text = sandbox.run(UP).fails().says("Missing resource name").text();
    let frames: Vec<_> = text.lines().filter(|line| line.trim().starts_with("at ")).collect();
    assert!(frames[0].contains("at file (") && frames[1].contains("index.js:5:"), "{text}");
    assert!(!text.contains("exited with code") && !text.contains("node_modules"), "{text}");

    sandbox.write("index.js", format!("{FILE}new pulumi.Config().require('region');"));
    sandbox.run(UP).fails().says("Missing required configuration variable 'demo:region'");
}

#[test]
fn a_program_that_never_gets_to_its_end_deletes_nothing() {
    let mut sandbox = sandbox();
    sandbox.node_project(&format!("{FILE}file('kept');"));
    sandbox.ok(UP);
    let waits = "module.exports = async () => { await new Promise(() => {}); file('kept'); };";
    sandbox.write("index.js", format!("{FILE}{waits}"));
    sandbox.run(UP).fails().says("ended before its code had finished");
    assert!(sandbox.exists("kept"));
}

#[test]
fn debug_messages_and_a_bare_exit_code_are_shown() {
    let mut sandbox = sandbox();
    sandbox.node_project(&format!("{FILE}pulumi.log.debug('in detail'); process.exitCode = 3;"));
    let output = sandbox.run(&["up", "--yes", "--skip-preview", "--debug"]).fails();
    output.says("in detail").says("the program exited with code 3");
}

#[test]
fn a_cancelled_program_is_interrupted_and_then_killed() {
    let mut sandbox = sandbox();
    sandbox.node_project(&format!("{FILE}file('kept');"));
    sandbox.ok(UP);
    let stubborn = "const fs = require('node:fs');
        process.on('SIGINT', () => fs.writeFileSync('interrupted', ''));
        setInterval(() => {}, 1000);
        fs.writeFileSync('started', '');";
    sandbox.write("index.js", stubborn);
    let mut running = sandbox.spawn(UP);
    wait_until("the program starts", || sandbox.exists("started"));
    running.ctrl_c();
    running.wait().fails();
    assert!(sandbox.exists("interrupted") && sandbox.exists("kept"));
    sandbox.assert_no_processes();
}

#[test]
fn what_is_missing_or_misspelt_is_named_with_its_cure() {
    let mut sandbox = sandbox();
    set_runtime(&sandbox, "nodejs", "typescript: maybe, packagemanager: cargo, nodeargs: \"'\"");
    append(&sandbox, "Pulumi.yaml", "main: nowhere\n");
    let output = sandbox.run(UP).fails().says("Pulumi.yaml:4:25").says("must be true or false");
    output.says("npm, yarn, pnpm").says("`nodeargs` cannot be split").says("cannot open `nowhere`");

    set_runtime(&sandbox, "typescript", "");
    sandbox.run(UP).fails().says("did you mean `nodejs`?");

    set_runtime(&sandbox, "nodejs", "typscript: false");
    let output = sandbox.run(UP).fails().says("did you mean `typescript`?");
    output.says("`@pulumi/pulumi` is not installed").says("plumb install");
    let output = sandbox.plumb(UP).env("NODE_PATH", sandbox.bin()).run();
    output.fails().says("@pulumi/pulumi is not installed").says("plumb install");

    let bin = sandbox.bin();
    sandbox.set_env("PATH", bin).run(UP).fails().says("install Node.js 22 or later");
}
