//! Node, Python and Go projects on Pulumi's published SDKs, made of links to what
//! `scripts/tools/languages.sh` installs.
//!
//! ```ignore
//! let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
//! sandbox.node_project("exports.answer = 42;");
//! sandbox.ok(&["up", "--yes"]);
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::sandbox::link;
use crate::{HttpServer, Reply, Sandbox, tools};

const SITE_PACKAGES: &str = "lib/python3.11/site-packages";

/// A registry of ours that has no package.
static NO_REGISTRY: LazyLock<HttpServer> =
    LazyLock::new(|| HttpServer::start(|_, _| Reply::status(404)));

/// Which release of an SDK a project gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sdk {
    /// With the policy library. Node's also has `typescript`, `ts-node`, `tsx` and `@types/node`.
    Current,
    /// 3.143.0, of December 2024, alone.
    Old,
}

impl Sdk {
    fn folder(self, language: &str) -> PathBuf {
        let suffix = if self == Sdk::Old { "-old" } else { "" };
        tools::installed(format!("languages/{language}{suffix}"))
    }

    /// The shared `node_modules`. Never write to it.
    pub fn node_modules(self) -> PathBuf {
        self.folder("node").join("node_modules")
    }

    /// The interpreter of the shared environment. Never install into it.
    pub fn python(self) -> PathBuf {
        self.folder("python").join("bin/python")
    }

    /// The shared environment's libraries.
    pub fn site_packages(self) -> PathBuf {
        self.folder("python").join(SITE_PACKAGES)
    }
}

/// Node 22.
pub fn node() -> PathBuf {
    tools::installed("node/bin/node")
}

/// The TypeScript compiler, a script for [`node`].
pub fn tsc() -> PathBuf {
    tools::installed("languages/node/node_modules/typescript/bin/tsc")
}

/// Biome, the JavaScript linter, a script for [`node`].
pub fn biome() -> PathBuf {
    tools::installed("languages/node-tools/node_modules/@biomejs/biome/bin/biome")
}

impl Sandbox {
    /// The JavaScript project `demo`, whose `index.js` is `source`.
    pub fn node_project(&mut self, source: &str) -> &mut Self {
        let project = "name: demo\nruntime:\n  name: nodejs\n  options: {typescript: false}\n";
        self.write("Pulumi.yaml", project);
        self.write("package.json", r#"{"name": "demo", "main": "index.js"}"#);
        self.write("index.js", source);
        self.link_node_sdk(".", Sdk::Current)
    }

    /// The TypeScript project `demo`, whose `index.ts` is `source`. Types are not checked, which
    /// takes seconds, unless the test unsets `PULUMI_NODEJS_TRANSPILE_ONLY`.
    pub fn typescript_project(&mut self, source: &str) -> &mut Self {
        self.write("Pulumi.yaml", "name: demo\nruntime: nodejs\n");
        self.write("package.json", r#"{"name": "demo", "main": "index.ts"}"#);
        self.write("index.ts", source);
        self.link_node_sdk(".", Sdk::Current).set_env("PULUMI_NODEJS_TRANSPILE_ONLY", "true")
    }

    /// The Python project `demo`, whose `__main__.py` is `source`, with the environment `venv`.
    pub fn python_project(&mut self, source: &str) -> &mut Self {
        let project = "name: demo\nruntime:\n  name: python\n  options: {virtualenv: venv}\n";
        self.write("Pulumi.yaml", project);
        self.write("__main__.py", source);
        self.link_python_sdk("venv", Sdk::Current)
    }

    /// The Go project `demo`, whose `main.go` is `source`.
    pub fn go_project(&mut self, source: &str) -> &mut Self {
        self.write("Pulumi.yaml", "name: demo\nruntime: go\n");
        self.write("main.go", source);
        self.link_go_sdk(".")
    }

    /// Gives `folder` a new `node_modules` of its own, in which the SDK's packages are links.
    pub fn link_node_sdk(&mut self, folder: impl AsRef<Path>, sdk: Sdk) -> &mut Self {
        let (shared, own) = (sdk.node_modules(), self.path(folder).join("node_modules"));
        let _ = fs::remove_dir_all(&own);
        let packages = ["@pulumi/pulumi", "@pulumi/policy", "@types/node", "typescript"];
        for package in packages.into_iter().chain(["ts-node", "tsx", "@grpc/grpc-js"]) {
            if shared.join(package).exists() {
                link(&shared.join(package), &own.join(package));
            }
        }
        self.use_languages()
    }

    /// Makes `folder` a new virtual environment that sees the SDK. Packages can be added to it.
    pub fn link_python_sdk(&mut self, folder: impl AsRef<Path>, sdk: Sdk) -> &mut Self {
        let (folder, python) = (self.path(folder), tools::installed("conda/bin/python"));
        let _ = fs::remove_dir_all(&folder);
        link(&python, &folder.join("bin/python"));
        link(&python, &folder.join("bin/python3"));
        let home = tools::installed("conda/bin");
        let settings = format!("home = {}\ninclude-system-site-packages = false\n", home.display());
        self.write(folder.join("pyvenv.cfg"), settings);
        let libraries = format!("{}\n", sdk.site_packages().display());
        self.write(folder.join(SITE_PACKAGES).join("sdk.pth"), libraries);
        self.use_languages()
    }

    /// Makes `folder` the module `example.com/program`, which requires the SDK.
    pub fn link_go_sdk(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        let module = tools::repository().join("scripts/tools/languages/go");
        for name in ["go.mod", "go.sum"] {
            self.write(folder.as_ref().join(name), self.read(module.join(name)));
        }
        self.use_languages()
    }

    /// Puts `node`, `npm`, `yarn`, `pnpm`, `python3`, `uv`, `poetry` and `go` on `PATH`, after
    /// `bin`, and cuts them off from every registry. Go keeps the machine's warm caches.
    pub fn use_languages(&mut self) -> &mut Self {
        let go = self.read(tools::installed("languages/go-paths"));
        let [go, build_cache, modules] = go.lines().collect::<Vec<_>>()[..] else {
            panic!("languages/go-paths is damaged: run `scripts/test --setup`");
        };
        let (bin, links) = (self.bin(), self.root().join("languages"));
        if !links.exists() {
            link(Path::new(go), &links.join("go"));
            link(&tools::installed("conda/bin/python"), &links.join("python3"));
            self.prepend_path(tools::installed("node/bin"))
                .prepend_path(tools::installed("languages/bin"))
                .prepend_path(links)
                .prepend_path(bin);
        }
        for (name, value) in [
            ("CGO_ENABLED", "0"),
            ("GOCACHE", build_cache),
            ("GOMODCACHE", modules),
            ("GOPROXY", "off"),
            ("GOSUMDB", "off"),
            ("GOTOOLCHAIN", "local"),
            ("npm_config_audit", "false"),
            ("npm_config_fetch_retries", "0"),
            ("npm_config_fund", "false"),
            ("npm_config_offline", "true"),
            ("npm_config_registry", &NO_REGISTRY.url()),
            ("npm_config_update_notifier", "false"),
            ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
            ("PIP_NO_INDEX", "1"),
            ("POETRY_KEYRING_ENABLED", "false"),
            ("UV_NO_INDEX", "1"),
            ("UV_OFFLINE", "1"),
            ("UV_PYTHON_DOWNLOADS", "never"),
            ("YARN_DISABLE_SELF_UPDATE_CHECK", "true"),
            ("YARN_REGISTRY", &NO_REGISTRY.url()),
        ] {
            self.set_env(name, value);
        }
        self
    }
}
