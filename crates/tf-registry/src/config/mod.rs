//! The user's Terraform CLI configuration: where providers come from, and with which credentials.

mod read;
mod syntax;
mod terraform_lock;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, SourceFile, decode};
use plumb_limits::Limit;
use plumb_net::{Url, printable};

pub use self::terraform_lock::locked_by_terraform;
use crate::address::{Pattern, host_key};
use crate::layout::entries;
use crate::{Address, Settings};

#[derive(Default)]
pub(crate) struct Config {
    pub cache: Option<PathBuf>,
    /// Whether a provider that Terraform put in the cache is used without a pin to check it by.
    pub trusts_cache: bool,
    pub tokens: BTreeMap<String, String>,
    pub helper: Option<Helper>,
    /// The hosts that need no discovery, with their provider registry if they have one.
    pub services: BTreeMap<String, Option<String>>,
    pub overrides: Vec<(Pattern, PathBuf)>,
    /// Those of a `provider_installation` block.
    pub methods: Option<Vec<Method>>,
    /// The mirrors that apply without such a block. They also hold credentials helpers.
    pub implied_mirrors: Vec<PathBuf>,
    /// Raised only when a provider is to be looked for by these settings.
    pub problems: Vec<Diagnostic>,
}

pub(crate) struct Helper {
    pub name: String,
    pub arguments: Vec<String>,
}

pub(crate) struct Method {
    pub place: Place,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Folder(PathBuf),
    Mirror(Url),
    /// The one that the provider's address names.
    Registry,
    Oci,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Folder(folder) => write!(f, "{}", folder.display()),
            Place::Mirror(url) => f.write_str(&printable(url)),
            Place::Registry => f.write_str("its registry"),
            Place::Oci => f.write_str("an OCI mirror"),
        }
    }
}

impl Method {
    pub(crate) fn includes(&self, address: &Address) -> bool {
        self.include.is_empty() || self.include.iter().any(|pattern| pattern.matches(address))
    }

    pub(crate) fn excludes(&self, address: &Address) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(address))
    }
}

impl Config {
    pub(crate) fn load(settings: &Settings) -> Config {
        let mut config = Config {
            cache: settings.variable("TF_PLUGIN_CACHE_DIR").map(PathBuf::from),
            trusts_cache: (settings.variable("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"))
                .is_some_and(|value| value != "0"),
            implied_mirrors: implied_mirrors(settings),
            ..Config::default()
        };
        for path in files(settings) {
            let problems = match open(&path) {
                Ok(file) => read::read(&file, settings, &mut config),
                Err(problem) => vec![problem],
            };
            config.problems.extend(problems);
        }
        for (name, token) in settings.environment.iter().filter(|(_, token)| !token.is_empty()) {
            if let Some(host) = name.strip_prefix("TF_TOKEN_") {
                let host = host_key(&host.replace("__", "-").replace('_', "."));
                config.tokens.insert(host, token.clone());
            }
        }
        config
    }
}

fn open(path: &Path) -> Result<std::sync::Arc<SourceFile>, Diagnostic> {
    let bytes = Limit::SETTINGS
        .read(path)
        .map_err(|error| Diagnostic::error(format!("cannot read Terraform's settings: {error}")))?;
    let name = path.display().to_string();
    Ok(SourceFile::new(&name, decode(&name, bytes)?.text))
}

fn files(settings: &Settings) -> Vec<PathBuf> {
    let named = settings.variable("TF_CLI_CONFIG_FILE").or(settings.variable("TERRAFORM_CONFIG"));
    if let Some(path) = named {
        return vec![path.into()];
    }
    let in_home = |name| settings.user_home.as_ref().map(|home| home.join(name));
    let shared = settings.variable("XDG_CONFIG_HOME").map(|path| Path::new(path).join("opentofu"));
    let own = shared.as_ref().map(|folder| folder.join("tofurc"));
    let first = |paths: Vec<Option<PathBuf>>| paths.into_iter().flatten().find(|it| it.exists());
    let main = first(vec![in_home(".tofurc"), in_home(".terraformrc"), own]);
    let more = first(vec![in_home(".terraform.d"), shared]).map(|folder| entries(&folder));
    let is_config = |path: &PathBuf| {
        path.to_str().is_some_and(|path| path.ends_with(".tfrc") || path.ends_with(".tfrc.json"))
    };
    main.into_iter().chain(more.into_iter().flatten().filter(is_config)).collect()
}

fn implied_mirrors(settings: &Settings) -> Vec<PathBuf> {
    let in_home = |name| settings.user_home.as_ref().map(|home| home.join(name));
    let data = settings.variable("XDG_DATA_HOME").map(PathBuf::from);
    let mut folders = vec![
        settings.project.as_ref().map(|project| project.join("terraform.d")),
        in_home(".terraform.d"),
        data.as_ref().map(|data| data.join("opentofu")),
    ];
    if cfg!(target_os = "macos") {
        folders.push(in_home("Library/Application Support/io.terraform"));
        folders.push(Some("/Library/Application Support/io.terraform".into()));
    } else {
        let system = settings.variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share");
        let roots = data
            .or(in_home(".local/share"))
            .into_iter()
            .chain(system.split(':').map(PathBuf::from));
        folders.extend(roots.map(|root| Some(root.join("terraform"))));
    }
    folders
        .into_iter()
        .flatten()
        .map(|folder| folder.join("plugins"))
        .filter(|it| it.is_dir())
        .collect()
}
