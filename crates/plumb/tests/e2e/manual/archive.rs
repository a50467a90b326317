//! The release archive, installed as the manual says.

use plumb_testkit::{Sandbox, tools};

use super::{PLUMB, blocks, page};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn the_archive_installs_with_completions_man_pages_and_the_link() {
    let sandbox = Sandbox::new(PLUMB);
    // Wrappers, since a debug build takes long to pack.
    sandbox.write_script("built/plumb", &format!("#!/bin/bash\nexec -a \"$0\" {PLUMB:?} \"$@\"\n"));
    sandbox.write_script("built/plumb-fake", "#!/bin/sh\n");
    let python = tools::python();
    sandbox.write_script("../bin/python3", &format!("#!/bin/sh\nexec {python:?} \"$@\"\n"));
    let release = |version| {
        let arguments = ["--binaries", "built", "--package", "plumb", version, "dist"];
        sandbox.command(tools::repository().join("scripts/release"), &arguments).run()
    };
    release("0.0.0-other").fails().says("set the version in Cargo.toml");
    release(VERSION).succeeds().says(&format!("the installed v{VERSION} works"));

    let guide = page("docs/installing.md");
    let section = guide.split("\n## ").find(|it| it.starts_with("From a release archive")).unwrap();
    let install = blocks(section, "sh").join("\n").replace("linux-amd64", "*");
    let folder = sandbox.path(format!("dist/v{VERSION}"));
    sandbox.command("bash", &["-ec", &install]).in_dir(folder).run().succeeds().says(": OK");

    let prefix = sandbox.root().join("home/.local");
    sandbox.command(prefix.join("libexec/plumb/pulumi"), &["version"]).run().stdout_has("v3.");
    assert!(!prefix.join("bin/pulumi").exists());
    assert!(sandbox.read(prefix.join("share/man/man1/plumb-stack-export.1")).contains(r"\-\-file"));
    for script in ["zsh/site-functions/_plumb", "fish/vendor_completions.d/plumb.fish"] {
        assert!(sandbox.read(prefix.join("share").join(script)).contains("generate-only"));
    }
    let complete = "source ~/.local/share/bash-completion/completions/plumb
        COMP_WORDS=(plumb stack export --sh) COMP_CWORD=3
        _plumb plumb --sh export; echo ${COMPREPLY[*]}";
    sandbox.command("bash", &["-c", complete]).run().stdout_is("--show-secrets\n");
}
