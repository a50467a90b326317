//! Checkpoints and exports of every version, read in one pass.

mod json;
mod resource;
mod time;
mod value;

use std::sync::Arc;

use plumb_diag::{Diagnostic, SourceFile};
use plumb_state::{ResourceState, Snapshot};

pub(crate) use self::json::{Fault, Parsed, Reader, StringTracker};
use crate::NOTE_BYTE_STRINGS;
use crate::document::{Document, Feature, Manifest};

const LATEST_VERSION: usize = 4;
const NEEDS_NEWER: &str = "a newer Pulumi wrote this state; upgrade plumb";

/// Reads the checkpoint or export in the file called `name`, saved as UTF-8 or UTF-16. It does not
/// check the integrity rules. An error has a hint only if the file is something other than damaged.
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Document, Diagnostic> {
    let text = plumb_diag::decode(name, bytes)?.text;
    read_document(&text).map_err(|fault| locate(fault, name, text))
}

/// Points at the fault without quoting the file, whose one line may hold any secret.
pub(crate) fn locate(fault: Fault, name: &str, text: String) -> Diagnostic {
    let file = SourceFile::new(name, text);
    file.conceal(vec![0..usize::MAX; 1]);
    let mut error = Diagnostic::error(format!("cannot read {name}: {}", fault.message))
        .at(file.span(fault.offset..fault.offset));
    error.hint = fault.hint.map(str::to_owned);
    error
}

/// What surrounds the deployment, with the offset of each field that can be refused.
#[derive(Default)]
struct Envelope {
    version: Option<(usize, usize)>,
    features: (usize, Vec<String>),
    /// The deployment came in an export or a versioned checkpoint.
    wrapped: bool,
    /// There are fields of the oldest checkpoints, which have no envelope.
    bare: bool,
    /// Such a checkpoint of a stack that was never deployed has only its name and configuration.
    named: bool,
    foreign: bool,
    terraform: bool,
}

fn read_document(text: &str) -> Parsed<Document> {
    let (mut reader, mut envelope) = (Reader::new(text), Envelope::default());
    let mut document = Document::default();
    let parsed = reader.object(|reader, key| match &*key {
        "deployment" => {
            (envelope.wrapped, reader.within_export) = (true, true);
            reader.deployment(&mut document)
        }
        "checkpoint" => {
            envelope.wrapped = true;
            reader.checkpoint(&mut document)
        }
        "latest" => {
            envelope.bare = true;
            reader.deployment(&mut document)
        }
        key => envelope.field(reader, key),
    });
    if let Err(fault) = parsed.and_then(|()| reader.finish()) {
        // A later version may look like damage, and its number may come after the deployment.
        let _ = Reader::new(text).object(|reader, key| envelope.field(reader, &key));
        return envelope.check_support().and(Err(fault));
    }
    envelope.check_support()?;
    upgrade(&mut document.snapshot, envelope.version()?);
    if envelope.features.1.iter().any(|name| name == Feature::ByteString.name()) {
        document.snapshot.extra.insert(NOTE_BYTE_STRINGS.into(), "true".into());
    }
    Ok(document)
}

impl Envelope {
    fn field(&mut self, reader: &mut Reader, key: &str) -> Parsed<()> {
        self.named |= matches!(key, "stack" | "target");
        self.foreign |= !matches!(key, "stack" | "target" | "config");
        self.terraform |= key == "terraform_version";
        match key {
            "version" => self.version = Some((reader.offset(), reader.count()?)),
            "features" => self.features = (reader.offset(), reader.strings()?),
            _ => reader.skip()?,
        }
        Ok(())
    }

    fn check_support(&self) -> Parsed<()> {
        let Some((offset, version)) = self.version else { return Ok(()) };
        if version > LATEST_VERSION {
            let message =
                format!("it has version {version}, and the latest supported is {LATEST_VERSION}");
            return Err(Fault::new(offset, message).with_hint(NEEDS_NEWER));
        }
        let (offset, features) = &self.features;
        let is_known = |name: &&str| Feature::ALL.iter().any(|feature| feature.name() == *name);
        let unknown: Vec<_> =
            features.iter().map(String::as_str).filter(|name| !is_known(name)).collect();
        if version == LATEST_VERSION && !unknown.is_empty() {
            let message = format!("it needs unsupported features: {}", unknown.join(", "));
            return Err(Fault::new(*offset, message).with_hint(NEEDS_NEWER));
        }
        Ok(())
    }

    /// Some other JSON file must never pass for an empty state.
    fn version(&self) -> Parsed<usize> {
        match self.version.map_or(0, |(_, version)| version) {
            _ if self.terraform => Err(Fault::new(0, "it is a Terraform state")
                .with_hint("use a file that `stack export` wrote")),
            0 if self.wrapped => Err(Fault::new(0, "it has no `version`")),
            0 if self.bare || (self.named && !self.foreign) => Ok(0),
            version if self.wrapped => Ok(version),
            _ => Err(Fault::new(0, "it has neither a `deployment` nor a `checkpoint`")),
        }
    }
}

impl Reader<'_> {
    fn checkpoint(&mut self, document: &mut Document) -> Parsed<()> {
        self.object(|reader, key| match &*key {
            "latest" => reader.deployment(document),
            "plumb" => reader.object(|reader, key| match &*key {
                "journal" => reader.optional_text().map(|id| document.folded_journal = id),
                _ => reader.skip(),
            }),
            _ => reader.skip(),
        })
    }

    fn deployment(&mut self, document: &mut Document) -> Parsed<()> {
        let Document { snapshot, manifest, .. } = document;
        self.object(|reader, key| {
            match &*key {
                "manifest" => *manifest = Some(reader.manifest()?),
                "secrets_providers" => snapshot.secrets_provider = reader.secrets_provider()?,
                "resources" => snapshot.resources = reader.list(Self::resource)?,
                "pending_operations" => {
                    snapshot.pending_operations = reader.list(Self::operation)?
                }
                key => reader.extra_field(key, &mut snapshot.extra)?,
            }
            Ok(())
        })
    }

    fn manifest(&mut self) -> Parsed<Manifest> {
        let mut manifest = Manifest::default();
        self.object(|reader, key| {
            let field = match &*key {
                "time" => {
                    return reader
                        .time()
                        .map(|time| time.into_iter().for_each(|time| manifest.time = time.into()));
                }
                "version" => &mut manifest.version,
                "magic" => &mut manifest.magic,
                key => return reader.extra_field(key, &mut manifest.extra),
            };
            reader.optional_text().map(|text| text.into_iter().for_each(|text| *field = text))
        })?;
        Ok(manifest)
    }
}

/// Before version 3, every input counts as depending on all of its resource's dependencies.
fn upgrade(snapshot: &mut Snapshot, version: usize) {
    if version >= 3 {
        return;
    }
    let pending = snapshot.pending_operations.iter_mut().map(|operation| &mut operation.resource);
    for state in snapshot.resources.iter_mut().chain(pending).map(Arc::make_mut) {
        let ResourceState { inputs, dependencies, property_dependencies, extra, .. } = state;
        extra.remove("defaults");
        *property_dependencies =
            inputs.keys().map(|key| (key.clone(), dependencies.clone())).collect();
    }
}
