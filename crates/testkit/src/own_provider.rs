//! A sandbox in which plumb, Pulumi and OpenTofu all find a provider that this workspace builds.

use std::path::Path;

use crate::Sandbox;
use crate::sandbox::link;

impl Sandbox {
    /// `binary` serves `package`, which OpenTofu knows as `example.com/plumb/<package>` and runs
    /// without an `init`. `plumb` must have been built beside it.
    #[track_caller]
    pub fn for_provider(binary: impl AsRef<Path>, package: &str) -> Sandbox {
        let plumb = binary.as_ref().with_file_name("plumb");
        assert!(plumb.is_file(), "{} is missing: run `cargo build -p plumb`", plumb.display());
        let mut sandbox = Sandbox::new(plumb);
        let folder = sandbox.root().join("provider");
        for prefix in ["pulumi-resource", "terraform-provider"] {
            link(binary.as_ref(), &folder.join(format!("{prefix}-{package}")));
        }
        let settings = folder.join("tofurc");
        let place = format!("\"example.com/plumb/{package}\" = {folder:?}");
        let text = format!("provider_installation {{\n  dev_overrides {{\n    {place}\n  }}\n}}\n");
        sandbox.write(&settings, text);
        sandbox.prepend_path(folder).set_env("TF_CLI_CONFIG_FILE", settings);
        sandbox
    }

    /// Has OpenTofu take the provider with this source address from the folder of `binary` too.
    pub fn override_provider(&self, address: &str, binary: &Path) {
        let (settings, folder) = (self.root().join("provider/tofurc"), binary.with_file_name(""));
        let entry = format!("dev_overrides {{\n    \"{address}\" = {folder:?}");
        self.write(&settings, self.read(&settings).replace("dev_overrides {", &entry));
    }
}
