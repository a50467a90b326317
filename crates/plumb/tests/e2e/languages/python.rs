use plumb_testkit::languages::Sdk;
use plumb_testkit::tools;

use super::{UP, append, assert_large_config_arrives, sandbox, set_runtime};

const READS_CONFIG: &str = r#"
import subprocess, pulumi
config = pulumi.Config()
print("the token is", config.require("token"))
subprocess.run(["true"], check=True)
pulumi.export("bytes", len(config.require("large").encode()))
pulumi.export("token", config.require_secret("token"))
pulumi.export("where", "/".join([pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack()]))
"#;

#[test]
fn a_megabyte_of_configuration_reaches_the_current_and_the_old_sdk() {
    for sdk in [Sdk::Current, Sdk::Old] {
        let mut sandbox = sandbox();
        sandbox.python_project(READS_CONFIG).link_python_sdk("venv", sdk);
        assert_large_config_arrives(&sandbox);
    }
}

#[test]
fn a_traceback_starts_at_the_users_first_frame() {
    let mut sandbox = sandbox();
    sandbox.python_project("");
    for (program, cause) in [
        ("import pulumi\n1 / 0\n", "ZeroDivisionError"),
        (
            "import pulumi\npulumi.Output.from_input(0).apply(lambda it: 1 / it)\n",
            "ZeroDivisionError",
        ),
        ("import pulumi\nif\n", "SyntaxError"),
    ] {
        sandbox.write("__main__.py", program);
        let text = sandbox.run(UP).fails().says(cause).never_says("exited with code").text();
        let first = text.lines().find(|line| line.trim().starts_with("File \""));
        assert!(first.is_some_and(|line| line.contains("__main__.py\", line 2")), "{text}");
    }
    sandbox.write("__main__.py", "import pulumi\npulumi.Config().require('region')\n");
    sandbox.run(UP).fails().says("'demo:region'").never_says("Traceback");
}

#[test]
fn a_file_named_by_main_runs_in_the_activated_environment_and_sees_its_neighbours() {
    let mut sandbox = sandbox();
    sandbox.python_project("raise SystemExit(9)");
    append(&sandbox, "Pulumi.yaml", "main: infra/app.py\n");
    sandbox.write("infra/neighbour.py", "import shutil\nPYTHON = shutil.which('python')\n");
    sandbox.write(
        "infra/app.py",
        "import pulumi, neighbour\npulumi.export('python', neighbour.PYTHON)\n",
    );
    sandbox.ok(UP);
    assert_eq!(sandbox.outputs()["python"].as_str(), sandbox.path("venv/bin/python").to_str());
}

#[test]
fn the_type_checker_must_pass_before_the_program_runs() {
    let mut sandbox = sandbox();
    sandbox.python_project("count: int = 'one'\nopen('ran', 'w').close()\n");
    set_runtime(&sandbox, "python", "virtualenv: venv, typechecker: mypy");
    sandbox.run(UP).fails().says("add mypy to the dependencies");

    let libraries = "lib/python3.11/site-packages";
    let with_mypy = tools::installed("python").join(libraries);
    sandbox.write(format!("venv/{libraries}/with_mypy.pth"), with_mypy.to_str().unwrap());
    sandbox.write("venv/broken.py", "if");
    sandbox.run(UP).fails().says("__main__.py:1: error").never_says("broken.py");
    assert!(!sandbox.exists("ran"));
    sandbox.write("__main__.py", "count: int = 1\nopen('ran', 'w').close()\n");
    sandbox.ok(UP);
    assert!(sandbox.exists("ran"));
}

#[test]
fn what_is_missing_is_named_with_its_cure() {
    let mut sandbox = sandbox();
    set_runtime(&sandbox, "python", "virtualenv: venv");
    sandbox.run(UP).fails().says("project/venv does not exist").says("run `plumb install`");

    set_runtime(&sandbox, "python", "");
    sandbox.run(UP).fails().says("there is no `__main__.py`");
    sandbox.write("__main__.py", "");
    sandbox.run(UP).fails().says("`pulumi` is not installed").says("run `plumb install`");
    sandbox.plumb(UP).env("PULUMI_PYTHON_CMD", Sdk::Current.python()).run().succeeds();
    sandbox.plumb(UP).env("PULUMI_PYTHON_CMD", "snake").run().fails().says("names `snake`");

    let bin = sandbox.bin();
    sandbox.set_env("PATH", bin).run(UP).fails().says("install Python 3");
    sandbox.write("poetry.lock", "");
    sandbox.run(UP).fails().says("install Poetry");
}
