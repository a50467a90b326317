//! What the settings of one CLI configuration file mean. Those that only concern Terraform's own
//! commands are passed over, as Terraform passes over the ones that it does not know.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_diag::{Diagnostic, SourceFile};
use plumb_net::Url;
use regex_lite::{Captures, Regex};

use super::syntax::{self, Node};
use super::{Config, Helper, Method, Place};
use crate::address::{Pattern, host_key};
use crate::web::is_secure;
use crate::{Address, Settings};

const METHODS: [&str; 5] =
    ["direct", "filesystem_mirror", "network_mirror", "oci_mirror", "dev_overrides"];

type Entries<'a> = &'a [(String, Node)];

/// Adds a file's settings to `config`, and returns what is wrong with them.
pub(super) fn read(
    file: &Arc<SourceFile>,
    settings: &Settings,
    config: &mut Config,
) -> Vec<Diagnostic> {
    // It holds tokens.
    file.conceal(vec![0..usize::MAX; 1]);
    let root = match syntax::parse(file) {
        Ok(root) => root,
        Err(problem) => return vec![problem],
    };
    let mut reader = Reader { file, settings, config, problems: Vec::new() };
    for (key, node) in reader.entries("", &root) {
        reader.setting(key, node);
    }
    reader.problems
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    settings: &'a Settings,
    config: &'a mut Config,
    problems: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn setting(&mut self, key: &str, node: &Node) {
        match key {
            "plugin_cache_dir" => {
                let folder = self.text(key, node).filter(|text| !text.is_empty());
                let folder = folder.map(|text| expand(text, self.settings).into());
                self.config.cache = self.config.cache.take().or(folder);
            }
            "plugin_cache_may_break_dependency_lock_file" => {
                self.config.trusts_cache |= matches!(node, Node::Flag(true));
            }
            "credentials" | "host" | "credentials_helper" => {
                for (label, body) in self.entries(key, node) {
                    for (name, value) in self.entries(label, body) {
                        self.labelled(key, label, name, value);
                    }
                    if key == "credentials_helper" {
                        self.helper(label);
                    }
                }
            }
            "provider_installation" if self.config.methods.is_some() => {
                self.fault(key, "there is more than one `provider_installation` block".into());
            }
            "provider_installation" => {
                self.config.methods = Some(Vec::new());
                for (kind, body) in self.entries(key, node) {
                    for block in self.blocks(kind, body) {
                        self.installation(kind, block);
                    }
                }
            }
            _ => {}
        }
    }

    fn labelled(&mut self, kind: &str, label: &str, name: &str, value: &Node) {
        match (kind, name) {
            ("credentials", "token") => {
                let token = self.text(name, value);
                self.config.tokens.extend(token.map(|token| (host_key(label), token.to_owned())));
            }
            ("host", "services") => {
                let services = self.entries(name, value);
                let service = services.iter().find(|(name, _)| name == "providers.v1");
                let url = service.and_then(|(name, url)| self.text(name, url));
                self.config.services.insert(host_key(label), url.map(str::to_owned));
            }
            ("credentials_helper", "args") => {
                let arguments = self.texts(name, value).into_iter().map(str::to_owned).collect();
                self.helper(label).arguments = arguments;
            }
            _ => {}
        }
    }

    fn helper(&mut self, name: &str) -> &mut Helper {
        if self.config.helper.as_ref().is_some_and(|helper| helper.name != name) {
            self.fault(name, "there is more than one `credentials_helper` block".into());
        }
        self.config.helper.get_or_insert(Helper { name: name.into(), arguments: Vec::new() })
    }

    fn installation(&mut self, kind: &str, block: Entries<'_>) {
        let place = match kind {
            "dev_overrides" => return self.overrides(block),
            "direct" => Some(Place::Registry),
            "oci_mirror" => Some(Place::Oci),
            "filesystem_mirror" => {
                self.required(kind, "path", block).map(|path| Place::Folder(path.into()))
            }
            "network_mirror" => self.required(kind, "url", block).and_then(|url| self.mirror(url)),
            _ => {
                let fault = self.fault(kind, format!("`{kind}` is not an installation method"));
                *fault = fault.clone().suggesting(kind, METHODS);
                return;
            }
        };
        let (include, exclude) = (self.patterns("include", block), self.patterns("exclude", block));
        let methods = self.config.methods.get_or_insert_default();
        methods.extend(place.map(|place| Method { place, include, exclude }));
    }

    fn mirror(&mut self, text: &str) -> Option<Place> {
        let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok().filter(is_secure);
        if url.is_none() {
            self.fault(text, "a network mirror's `url` must be an https address".into());
        }
        url.map(Place::Mirror)
    }

    fn overrides(&mut self, block: Entries<'_>) {
        for (address, folder) in block {
            let pattern = Address::parse(address).ok().and_then(|_| Pattern::parse(address));
            match (pattern, self.text(address, folder)) {
                (Some(pattern), Some(folder)) => {
                    self.config.overrides.push((pattern, PathBuf::from(folder)));
                }
                (None, _) => {
                    self.fault(address, format!("`{address}` is not [HOST/]NAMESPACE/TYPE"));
                }
                (_, None) => {}
            }
        }
    }

    fn patterns(&mut self, key: &str, block: Entries<'_>) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for (_, list) in block.iter().filter(|(name, _)| name == key) {
            for text in self.texts(key, list) {
                match Pattern::parse(text) {
                    Some(pattern) => patterns.push(pattern),
                    None => {
                        self.fault(text, format!("`{text}` is not a pattern of providers")).hint =
                            Some("write [HOST/]NAMESPACE/TYPE; the last parts may be `*`".into());
                    }
                }
            }
        }
        patterns
    }

    fn required<'n>(&mut self, kind: &str, key: &str, block: Entries<'n>) -> Option<&'n str> {
        match block.iter().find(|(name, _)| name == key) {
            Some((_, value)) => self.text(key, value),
            None => {
                self.fault(kind, format!("a `{kind}` block has no `{key}`"));
                None
            }
        }
    }

    fn blocks<'n>(&mut self, key: &str, node: &'n Node) -> Vec<Entries<'n>> {
        node.blocks().unwrap_or_else(|| {
            self.fault(key, format!("`{key}` must be a block"));
            Vec::new()
        })
    }

    fn entries<'n>(&mut self, key: &str, node: &'n Node) -> Vec<&'n (String, Node)> {
        self.blocks(key, node).into_iter().flatten().collect()
    }

    fn text<'n>(&mut self, key: &str, node: &'n Node) -> Option<&'n str> {
        if let Node::Text(text) = node {
            return Some(text);
        }
        self.fault(key, format!("`{key}` must be given as text in double quotes"));
        None
    }

    fn texts<'n>(&mut self, key: &str, node: &'n Node) -> Vec<&'n str> {
        if let Node::List(items) = node {
            return items.iter().filter_map(|item| self.text(key, item)).collect();
        }
        self.fault(key, format!("`{key}` must be a list"));
        Vec::new()
    }

    /// Points at the first mention of `word` that is not commented out.
    fn fault(&mut self, word: &str, message: String) -> &mut Diagnostic {
        let text = self.file.text();
        let is_live = |start: &usize| {
            let line = text[..*start].rsplit('\n').next().unwrap_or_default().trim_start();
            !line.starts_with('#') && !line.starts_with("//")
        };
        let start = text.match_indices(word).map(|(start, _)| start).find(is_live).unwrap_or(0);
        self.problems.push_mut(Diagnostic::error(message).at(self.file.span(start..start)))
    }
}

/// Replaces `$NAME` and `${NAME}`.
fn expand(text: &str, settings: &Settings) -> String {
    let variables = Regex::new(r"\$\{(\w+)\}|\$(\w+)").expect("the pattern is valid");
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        settings.variable(name).unwrap_or_default().to_owned()
    };
    variables.replace_all(text, value).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<String, String> {
        let environment = [("HOME".to_owned(), "/h".to_owned())].into();
        let (settings, mut config) =
            (Settings { environment, ..Default::default() }, Config::default());
        let problems = read(&SourceFile::new("rc", text), &settings, &mut config);
        if !problems.is_empty() {
            return Err(problems.iter().map(|problem| problem.render(false)).collect());
        }
        let places: Vec<_> =
            config.methods.iter().flatten().map(|it| it.place.to_string()).collect();
        let folders: Vec<_> = config.overrides.iter().map(|(_, folder)| folder).collect();
        Ok(format!("{:?} {:?} {folders:?} {places:?}", config.cache, config.tokens))
    }

    #[test]
    fn hcl_of_either_version_and_json_mean_the_same() {
        let usual = r#"
            plugin_cache_dir = "${HOME}/cache" # a, comment {
            disable_checkpoint = true
            credentials "Corp.Test:443" {
              token = "a,{b}"
            }
            provider_installation {
              dev_overrides {
                "acme/x" = "/x"
              }
              filesystem_mirror {
                path    = "/one"
                include = ["a/*", "b/*",]
              }
              network_mirror {
                url = "https://m.test/p"
              }
              filesystem_mirror {
                path = "/two"
              }
            }"#;
        let terse = r#"plugin_cache_dir = "$HOME/cache"
            credentials "corp.test" { token = "a,{b}", }
            provider_installation { dev_overrides { "acme/x" = "/x" }
              filesystem_mirror { path = "/one", include = ["a/*"] }
              network_mirror { url = "https://m.test/p/" }
              filesystem_mirror { path = "/two" } }"#;
        let json = r#"{"plugin_cache_dir": "$HOME/cache", "disable_checkpoint": null,
            "credentials": {"corp.test": {"token": "a,{b}"}},
            "provider_installation": {"dev_overrides": {"acme/x": "/x"},
              "filesystem_mirror": [{"path": "/one"}], "network_mirror": {"url": "https://m.test/p"},
              "filesystem_mirror": [{"path": "/two"}]}}"#;
        let expected = r#"Some("/h/cache") {"corp.test": "a,{b}"} ["/x"] ["/one", "https://m.test/p/", "/two"]"#;
        for text in [usual, &usual.replace('\n', "\r\n"), terse, json] {
            assert_eq!(read_text(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn every_fault_has_its_line_and_none_quotes_a_token() {
        let text = "credentials \"a.test\" { token = \"hunter2\" }\nprovider_installation {\n  \
            network_mirror { url = \"http://m.test\" }\n  direct { include = [\"*/x\"] }\n  dirct {}\n}";
        let message = read_text(text).unwrap_err();
        for part in ["rc:3:27", "https address", "rc:4:24", "rc:5:3", "did you mean `direct`"] {
            assert!(message.contains(part), "{message}");
        }
        let message =
            read_text("a {}\nb {}\ncredentials \"a\" { token = \"hunter2\" = }").unwrap_err();
        assert!(message.contains("rc:3:") && !message.contains("hunter2"), "{message}");
    }

    #[test]
    fn fuzzed_settings_are_read_or_refused() {
        let hcl = r#"plugin_cache_dir = "${HOME}/é" /* a, b */
            credentials "corp.test" { token = "a,{b}", }
            provider_installation { dev_overrides { "acme/x" = "/x" }
              filesystem_mirror { path = "/one", include = ["a/*"] } }"#;
        let json = r#"{"credentials": {"corp.test": {"token": "t"}}, "plugin_cache_dir": "$HOME"}"#;
        plumb_fuzz::text(500, &[hcl, json], |text| read_text(text).is_ok());
    }
}
