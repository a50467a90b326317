//! Input past a stated limit. Every command here may use 1 GB of memory, and dies if it takes more.

use plumb_testkit::{Output, Sandbox, Tarball};

const CHECKPOINT: &str = "../backend/.pulumi/stacks/demo/dev.json";
const SETTINGS: &str = "larger than 128 MiB, the limit for a program or a settings file";
const STATE: &str = "larger than 2 GiB, the limit for a state";

fn project() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program("");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

/// `line` is for the shell, so it may redirect.
#[track_caller]
fn refused(sandbox: &Sandbox, line: &str) -> Output {
    let plumb = sandbox.plumb(&[]).into_command();
    let script = format!("ulimit -d 976562 && exec \"$0\" {line}");
    let arguments = ["-c", &script, plumb.get_program().to_str().unwrap()];
    sandbox.command("sh", &arguments).run().fails()
}

/// Runs `check` while the file is padded with zeros, which take no room on the disk.
fn with_length(sandbox: &Sandbox, name: &str, length: u64, check: impl FnOnce()) {
    let before = std::fs::read(sandbox.path(name));
    std::fs::File::create(sandbox.path(name)).unwrap().set_len(length).unwrap();
    check();
    match before {
        Ok(bytes) => sandbox.write(name, bytes),
        Err(_) => std::fs::remove_file(sandbox.path(name)).unwrap(),
    }
}

#[test]
fn a_file_that_is_too_large_is_refused_by_name_and_limit() {
    let sandbox = project();
    sandbox.write("Main.yaml", "outputs: {all: {fn::readFile: big}}\n");
    for (name, line) in [
        ("Pulumi.yaml", "preview"),
        ("Pulumi.dev.yaml", "config"),
        ("Main.yaml", "preview"),
        ("list.json", "import --file list.json --preview-only"),
        ("policy.json", "policy validate-config rules 1.0.0 --config policy.json"),
    ] {
        with_length(&sandbox, name, (128 << 20) + 1, || {
            refused(&sandbox, line).says(&format!("{name} is {SETTINGS}"));
        });
    }
    refused(&sandbox, "config set key < /dev/zero").says(SETTINGS);

    with_length(&sandbox, "big", (2 << 30) + 1, || {
        for line in [
            "stack import --file big",
            "stack import < big",
            "import --from terraform big --preview-only",
            "up --yes --plan big",
        ] {
            refused(&sandbox, line).says(STATE);
        }
        refused(&sandbox, "preview").says("Main.yaml:1:").says("larger than 2 GiB");
    });
    with_length(&sandbox, CHECKPOINT, (2 << 30) + 1, || {
        refused(&sandbox, "stack export").says("dev.json").says(STATE);
    });
    sandbox.export().assert_valid();
}

#[test]
fn a_schema_examples_and_a_passphrase_file_have_limits_too() {
    let mut sandbox = project();
    sandbox
        .unset_env("PULUMI_CONFIG_PASSPHRASE")
        .set_env("PULUMI_CONFIG_PASSPHRASE_FILE", "big.json");
    with_length(&sandbox, "big.json", (2 << 30) + 1, || {
        refused(&sandbox, "package gen-sdk ./big.json")
            .says("2 GiB, the limit for a package's schema");
        refused(&sandbox, "provider test host --examples big.json --yes").says(SETTINGS);
        refused(&sandbox, "config set --secret key value").says(SETTINGS);
    });
}

#[test]
fn a_compressed_state_is_refused_by_what_it_expands_to() {
    let sandbox = project();
    // A zstd frame of 3 GiB, in blocks that each repeat one byte 128 Ki times.
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38];
    frame.extend([0x02, 0x00, 0x10, b' '].repeat(3 << 13));
    frame.extend([0x01, 0x00, 0x00]);
    sandbox.write(CHECKPOINT, frame);
    refused(&sandbox, "stack export").says("dev.json").says(STATE);
}

#[test]
fn nesting_and_expansion_are_refused_at_their_limits() {
    let sandbox = project();
    let chain = |first: &str, next: &dyn Fn(usize) -> String| {
        let lines = (1..40).map(|n| format!("  v{n}: &v{n} {}\n", next(n - 1)));
        format!("variables:\n  v0: &v0 {first}\n{}", lines.collect::<String>())
    };
    let aliases = chain("x", &|n| format!("[*v{n}, *v{n}]"));
    let padding = format!("#{}\n", " ".repeat(5 << 20));
    for (program, limit) in [
        (format!("outputs:\n  a: {}", "[".repeat(100_000)), "more than 128 levels"),
        (aliases.clone(), "the limit is 64 MiB of expansion"),
        (aliases + &padding, "the limit is 512 MiB of expansion"),
        (chain("eight", &|n| format!("${{v{n}}}").repeat(2)), "over 400 MiB"),
    ] {
        sandbox.program(&program);
        refused(&sandbox, "preview").says("Pulumi.yaml:").says(limit);
    }

    sandbox.program("");
    let deep = "[".repeat(100_000);
    sandbox.write("deep.json", format!(r#"{{"version": 3, "deployment": {{"a": {deep}"#));
    refused(&sandbox, "stack import --file deep.json").says("the limit is 256 levels");
    sandbox.write("deep.json", format!(r#"{{"a": {deep}"#));
    refused(&sandbox, "policy validate-config rules 1.0.0 --config deep.json")
        .says("more than 127 levels");
}

#[test]
fn a_flood_of_faults_on_one_line_is_cut_short() {
    let sandbox = project();
    sandbox.program(&format!("variables: {{{}}}", "a: 1, ".repeat(5000)));
    assert_eq!(refused(&sandbox, "preview").text().matches("duplicate key `a`").count(), 100);
}

#[test]
fn an_archive_is_refused_by_the_size_that_it_claims() {
    let sandbox = project();
    sandbox.write("bomb.tgz", Tarball::new().claiming("zeros", 9 << 30));
    let limit = "larger than 8 GiB, the limit for an archive";
    refused(&sandbox, "plugin install resource bomb 1.0.0 --file bomb.tgz").says(limit);

    sandbox.program("outputs: {all: {fn::assetArchive: {inner: {fn::fileArchive: bomb.tgz}}}}");
    refused(&sandbox, "preview").says("bomb.tgz").says(limit);
}
