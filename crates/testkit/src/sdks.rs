//! Checks the SDKs that plumb generates for a provider.

use crate::languages::{Sdk, node, tsc};
use crate::{Sandbox, tools};

impl Sandbox {
    /// Generates the three SDKs of the plugin at `path`, and runs each language's checker on them.
    #[track_caller]
    pub fn assert_sdks_compile(&mut self, path: &str) {
        self.ok(&["package", "gen-sdk", path]);
        self.link_node_sdk("sdk/nodejs", Sdk::Current);
        self.command(node(), &[&tsc().display().to_string(), "--project", "sdk/nodejs"])
            .run()
            .succeeds();

        let (cache, python) = (tools::cache().join("mypy-sdks"), Sdk::Current.python());
        let (cache, python) = (cache.display().to_string(), python.display().to_string());
        let mypy =
            ["-m", "mypy", "--strict", "--cache-dir", &cache, "--python-executable", &python, "."];
        self.command(tools::python(), &mypy).in_dir(self.path("sdk/python")).run().succeeds();

        // The requirements of the tests' module are those that this machine has.
        let name = self.read("sdk/go/go.mod").lines().next().unwrap_or_default().to_owned();
        self.link_go_sdk("sdk/go");
        self.write(
            "sdk/go/go.mod",
            self.read("sdk/go/go.mod").replace("module example.com/program", &name),
        );
        self.command("go", &["vet", "./..."]).in_dir(self.path("sdk/go")).run().succeeds();
    }
}
