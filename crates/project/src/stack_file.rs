use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_model::Config;
use plumb_value::{PropertyPath, Segment, Value};
use plumb_yaml::{Data, Document, Entry, Node, View};

use crate::fields::Reader;
use crate::{ConfigKey, stored};

const CONFIG: &str = "config";
const KEYS: [&str; 5] =
    ["secretsprovider", "encryptedkey", "encryptionsalt", CONFIG, "environment"];

/// `Pulumi.<stack>.yaml`. An edit changes only the lines that it must, and a failed one nothing.
#[derive(Clone, Debug)]
pub struct StackFile {
    document: Document,
    project: String,
}

/// How the file's secrets are encrypted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SecretsSettings {
    /// `secretsprovider`.
    pub provider: Option<String>,
    /// `encryptedkey`.
    pub encrypted_key: Option<String>,
    /// `encryptionsalt`.
    pub salt: Option<String>,
}

impl StackFile {
    /// For a file that does not exist yet, pass empty text. Bare keys belong to `project`.
    pub fn parse(file: &Arc<SourceFile>, project: &str) -> Result<StackFile, Diagnostics> {
        let stack_file =
            StackFile { document: Document::parse(file)?, project: project.to_owned() };
        stack_file.check().finish()?;
        Ok(stack_file)
    }

    /// The text with all edits so far.
    pub fn text(&self) -> &str {
        self.document.file().text()
    }

    pub fn secrets(&self) -> SecretsSettings {
        read_secrets(&mut Reader::default(), self.root())
    }

    /// The file's own values, still encrypted.
    pub fn config(&self) -> Config {
        let read = |node| stored::read(node, None, true, &mut Diagnostics::default());
        self.entries().map(|(name, entry)| (name, read(&entry.value))).collect()
    }

    pub fn is_encrypted(&self) -> bool {
        !self.ciphertexts().is_empty()
    }

    pub fn set_secrets(&mut self, settings: &SecretsSettings) -> Result<(), Diagnostic> {
        let mut document = self.document.clone();
        let values =
            [&settings.provider, &settings.encrypted_key, &settings.salt].map(Option::as_deref);
        // Setting first, so that the file is never empty in between.
        for (key, text) in KEYS.into_iter().zip(values).filter_map(|(key, text)| Some((key, text?)))
        {
            document.set(&[Segment::Key(key.into())], &text.into())?;
        }
        for (key, _) in KEYS.into_iter().zip(values).filter(|(_, text)| text.is_none()) {
            document.remove(&[Segment::Key(key.into())])?;
        }
        self.document = document;
        Ok(())
    }

    /// Stores a value, in which every secret must be [`sealed`](crate::sealed).
    pub fn set(&mut self, key: &ConfigKey, value: &Value) -> Result<(), Diagnostic> {
        let refuse = |cause: &str| Diagnostic::error(format!("could not set `{key}`: {cause}"));
        let data = stored::to_data(value).map_err(|cause| refuse(&cause))?;
        let path = self.path_to(key);
        let mut document = self.document.clone();
        for length in 0..key.path.len() {
            let above = &path[..2 + length];
            let Some(node) = document.root().at(above) else { break };
            let is_leaf = stored::ciphertext(node).is_some()
                || (node.as_scalar().is_some() && !node.is_null());
            match is_leaf {
                // As in Pulumi, a scalar at the top gives way to a structure.
                true if length == 0 => document.set(above, &Data::Null)?,
                true => {
                    return Err(refuse(&format!(
                        "`{}` is not a map or a list",
                        key.prefix(length)
                    )));
                }
                false => {}
            }
        }
        document.set(&path, &data)?;
        self.commit(document, &path).map_err(refuse)
    }

    /// Removes a value, if it is there.
    pub fn remove(&mut self, key: &ConfigKey) -> Result<(), Diagnostic> {
        let path = self.path_to(key);
        let parent = self.root().at(&path[..path.len() - 1]);
        let is_inside_secret =
            !key.path.is_empty() && parent.and_then(stored::ciphertext).is_some();
        if is_inside_secret || self.root().at(&path).is_none() {
            return Ok(());
        }
        let mut document = self.document.clone();
        document.remove(&path)?;
        if document.root().get(CONFIG).and_then(Node::as_mapping).is_some_and(<[_]>::is_empty) {
            document.remove(&path[..1])?;
        }
        self.commit(document, &path)
            .map_err(|cause| Diagnostic::error(format!("could not remove `{key}`: {cause}")))
    }

    /// Makes the file's values those of `config`. Values that are already right keep their lines.
    pub fn replace_config(&mut self, config: &Config) -> Result<(), Diagnostic> {
        let (mut edited, old) = (self.clone(), self.config());
        for (name, value) in config.iter().filter(|(name, value)| old.get(*name) != Some(value)) {
            edited.set(&ConfigKey::parse(name, &self.project)?, value)?;
        }
        let wanted: Vec<_> =
            config.keys().filter_map(|name| ConfigKey::parse(name, &self.project).ok()).collect();
        for name in old.keys().filter(|name| wanted.iter().all(|key| key.name != **name)) {
            edited.remove(&ConfigKey::parse(name, &self.project)?)?;
        }
        *self = edited;
        Ok(())
    }

    /// Replaces every ciphertext by what `convert` makes of it.
    pub fn reencrypt(
        &mut self,
        mut convert: impl FnMut(&str) -> Result<String, String>,
    ) -> Result<(), Diagnostic> {
        // Aliases of one secret must stay equal.
        let mut converted: BTreeMap<&str, String> = BTreeMap::new();
        let mut changes = Vec::new();
        for (path, node, old) in self.ciphertexts() {
            if !converted.contains_key(old) {
                let new = convert(old).map_err(|cause| {
                    Diagnostic::error(format!("could not re-encrypt this secret: {cause}"))
                        .at(node.span().clone())
                })?;
                converted.insert(old, new);
            }
            changes.push((path, Data::from(converted[old].as_str())));
        }
        self.document.replace_scalars(&changes)
    }

    pub(crate) fn root(&self) -> &Node {
        self.document.root()
    }

    /// The entries of `config`, by their full names.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (String, &Entry)> {
        let entries = self.root().get(CONFIG).and_then(Node::as_mapping).unwrap_or_default();
        entries.iter().filter_map(|entry| {
            Some((ConfigKey::parse(entry.name(), &self.project).ok()?.name, entry))
        })
    }

    pub(crate) fn check(&self) -> Reader {
        let (root, mut reader) = (self.root(), Reader::default());
        if root.as_mapping().is_none() && !root.is_null() {
            reader.mismatch(root, "a stack file", "an object");
        }
        for entry in root
            .as_mapping()
            .unwrap_or_default()
            .iter()
            .filter(|entry| !KEYS.contains(&entry.name()))
        {
            let problem = Diagnostic::warning(format!(
                "`{}` is not a stack setting and has no effect",
                entry.name()
            ))
            .with_hint("configuration goes under `config`")
            .suggesting(entry.name(), KEYS);
            reader.report(&entry.key, problem);
        }
        read_secrets(&mut reader, root);
        let mut spellings = BTreeMap::new();
        for entry in reader.entries(root, CONFIG) {
            match ConfigKey::parse(entry.name(), &self.project)
                .map(|key| spellings.insert(key.name, entry.name()))
            {
                Ok(None) => {}
                Ok(Some(first)) => {
                    let problem = Diagnostic::error(format!(
                        "`{}` and `{first}` are the same key",
                        entry.name()
                    ));
                    reader.report(&entry.key, problem.with_hint("remove one of them"));
                }
                Err(problem) => reader.report(&entry.key, problem),
            }
        }
        reader
    }

    /// A key that the file has keeps its spelling.
    fn path_to(&self, key: &ConfigKey) -> Vec<Segment> {
        let written = self.entries().find(|(name, _)| *name == key.name);
        let name = written.map_or(key.name.as_str(), |(_, entry)| entry.name());
        [CONFIG, name]
            .map(|part| Segment::Key(part.into()))
            .into_iter()
            .chain(key.path.clone())
            .collect()
    }

    /// An edit inside a map must not leave what would be read as a secret.
    fn commit(&mut self, document: Document, edited: &[Segment]) -> Result<(), &'static str> {
        let parent = document.root().at(&edited[..edited.len() - 1]).filter(|_| edited.len() > 2);
        if parent.and_then(stored::ciphertext).is_some() {
            return Err(stored::RESERVED);
        }
        self.document = document;
        Ok(())
    }

    fn ciphertexts(&self) -> Vec<(PropertyPath, &Node, &str)> {
        let mut found = Vec::new();
        for (_, entry) in self.entries() {
            let path = PropertyPath::key(CONFIG).join(Segment::Key(entry.name().into()));
            find_ciphertexts(&entry.value, path, &mut found);
        }
        found
    }
}

fn find_ciphertexts<'a>(
    node: &'a Node,
    path: PropertyPath,
    found: &mut Vec<(PropertyPath, &'a Node, &'a str)>,
) {
    if let Some(ciphertext) = stored::ciphertext(node) {
        return found.push((path.join(Segment::Key(stored::SECURE.into())), node, ciphertext));
    }
    match node.view() {
        View::Scalar(_) => {}
        View::Sequence(items) => {
            for (index, item) in items.iter().enumerate() {
                find_ciphertexts(item, path.join(Segment::Index(index)), found);
            }
        }
        View::Mapping(entries) => {
            for entry in entries {
                find_ciphertexts(&entry.value, path.join(Segment::Key(entry.name().into())), found);
            }
        }
    }
}

fn read_secrets(reader: &mut Reader, root: &Node) -> SecretsSettings {
    SecretsSettings {
        provider: reader.optional_text(root, "secretsprovider"),
        encrypted_key: reader.optional_text(root, "encryptedkey"),
        salt: reader.optional_text(root, "encryptionsalt"),
    }
}
