//! Writes the program for resources that were imported.

mod links;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_schema::{ObjectType, PackageSchema, Type};
use plumb_state::ResourceState;
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, PropertyMap, PropertyPath, Segment,
    Urn, Value,
};
use plumb_yaml::Data;

use self::links::access;
pub use self::links::{ConfigSecret, Expressions, LinkedProgram, Links, Piece, ResourceLinks};
use crate::packages::short_form;
use crate::syntax::function_name;
use crate::types::{Package, resolve};

pub struct ImportedResource<'a> {
    pub state: &'a ResourceState,
    /// Without it, every input is written, and only those marked secret count as such.
    pub schema: Option<Arc<dyn PackageSchema>>,
}

pub struct ImportedProgram {
    /// Sections to add to a program. Each secret is a reference to a config key.
    pub text: String,
    /// What the user still has to do.
    pub notes: Diagnostics,
}

pub fn write_imported(imported: &[ImportedResource<'_>]) -> ImportedProgram {
    let LinkedProgram { text, mut notes, secrets } = write_linked(imported, &Links::default());
    notes.extend(secrets.into_iter().map(|secret| secret.instruction));
    ImportedProgram { text, notes }
}

/// Also writes references, dependencies and outputs, and hands back the secrets' values.
pub fn write_linked(imported: &[ImportedResource<'_>], links: &Links) -> LinkedProgram {
    let mut writer = Writer { taken: BTreeSet::from(["pulumi".into()]), ..Writer::default() };
    let (declared, components): (Vec<_>, Vec<_>) =
        imported.iter().partition(|resource| resource.state.custom);
    for ImportedResource { state, .. } in components {
        let message = format!("`{}` is a component, which YAML cannot declare", state.urn.name());
        writer.notes.push(Diagnostic::warning(message).on(&state.urn));
    }
    for ImportedResource { state, .. } in &declared {
        let key = writer.unused_name(state.urn.name());
        writer.keys.insert(state.urn.clone(), key);
    }
    writer.taken.extend(links.reserved.iter().cloned());
    let unlinked = ResourceLinks::default();
    let write = |resource: &ImportedResource<'_>| {
        writer.resource(resource, links.resources.get(&resource.state.urn).unwrap_or(&unlinked))
    };
    let resources = declared.into_iter().map(write).collect();
    let (path, expressions) = (PropertyPath::default(), &links.output_expressions);
    let site = Site { urn: None, package: None, path, expressions };
    let outputs = writer.fields(&links.outputs, None, &Type::Any, &site);
    let variables = writer.colons_variable.map(|name| (name, "::".into()));
    let sections = [
        ("config", writer.config),
        ("variables", Vec::from_iter(variables)),
        ("resources", resources),
        ("outputs", outputs),
    ];
    let written =
        sections.into_iter().filter(|(name, entries)| !entries.is_empty() || *name == "resources");
    let text =
        plumb_yaml::emit(&Data::map(written.map(|(name, entries)| (name, Data::Map(entries)))));
    LinkedProgram { text, notes: writer.notes, secrets: writer.secrets }
}

#[derive(Default)]
struct Writer {
    taken: BTreeSet<String>,
    keys: BTreeMap<Urn, String>,
    config: Vec<(String, Data)>,
    secrets: Vec<ConfigSecret>,
    /// Holds the colons of `fn::`, for a key that would otherwise read as a call.
    colons_variable: Option<String>,
    notes: Diagnostics,
}

/// Where in which resource a value lies.
struct Site<'a> {
    /// `None` in the stack's outputs.
    urn: Option<&'a Urn>,
    expressions: &'a Expressions,
    package: Option<&'a Package>,
    path: PropertyPath,
}

impl Site<'_> {
    fn inside(&self, segment: Segment) -> Self {
        Site { path: self.path.join(segment), ..*self }
    }

    fn warning(&self, message: String) -> Diagnostic {
        let mut warning = Diagnostic::warning(message);
        warning.resource = self.urn.cloned();
        warning
    }
}

impl Writer {
    fn unused_name(&mut self, wanted: &str) -> String {
        // No reference can spell a name that ends in a backslash.
        let wanted = wanted.replace('\\', "_");
        let mut name = wanted.clone();
        for number in 2.. {
            if !name.is_empty() && self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        name
    }

    fn resource(
        &mut self,
        resource: &ImportedResource<'_>,
        links: &ResourceLinks,
    ) -> (String, Data) {
        let (state, package) = (resource.state, resource.schema.as_ref());
        let token = state.type_token.as_str();
        let schema = package.and_then(|package| match state.type_token.is_provider() {
            true => package.provider().ok(),
            false => package.resource(token).ok().flatten(),
        });
        let key = self.keys.get(&state.urn).cloned().unwrap_or_default();
        let mut fields = vec![("type", text(&written_type(token, package)))];
        if key != state.urn.name() {
            fields.push(("name", text(state.urn.name())));
        }
        let (path, expressions) = (PropertyPath::default(), &links.expressions);
        let site = Site { urn: Some(&state.urn), package, path, expressions };
        let properties =
            self.fields(&state.inputs, schema.as_ref().map(|s| &s.inputs), &Type::Any, &site);
        let options = self.options(state, links);
        for (name, entries) in [("properties", properties), ("options", options)] {
            fields.extend((!entries.is_empty()).then_some((name, Data::Map(entries))));
        }
        (key, Data::map(fields))
    }

    fn options(&mut self, state: &ResourceState, links: &ResourceLinks) -> Vec<(String, Data)> {
        let parent = state.parent.as_ref().filter(|parent| !parent.is_root_stack());
        let provider = state.provider.as_ref().map(|provider| &provider.urn);
        let provider = provider.filter(|provider| !provider.is_default_provider());
        let mut options = Vec::new();
        for (option, urn) in [("parent", parent), ("provider", provider)] {
            options.extend(urn.map(|urn| (option.to_owned(), reference(&self.key_of(urn)))));
        }
        if !links.depends_on.is_empty() {
            let needed = links.depends_on.iter().map(|urn| reference(&self.key_of(urn)));
            options.push(("dependsOn".to_owned(), Data::List(needed.collect())));
        }
        for (option, is_written, value) in [
            ("protect", state.protect, true),
            ("retainOnDelete", state.retain_on_delete, true),
            ("deleteBeforeReplace", links.creates_first, false),
        ] {
            options.extend(is_written.then(|| (option.to_owned(), Data::Bool(value))));
        }
        options
    }

    fn key_of(&mut self, urn: &Urn) -> String {
        if !self.keys.contains_key(urn) {
            let key = self.unused_name(urn.name());
            let message = format!("the code expects the program to declare `{urn}` as `{key}`");
            self.notes.push(Diagnostic::info(message));
            self.keys.insert(urn.clone(), key);
        }
        self.keys[urn].clone()
    }

    /// The entries of an object, or with no `object` type those of a map of `element`.
    fn fields(
        &mut self,
        map: &PropertyMap,
        object: Option<&ObjectType>,
        element: &Type,
        site: &Site<'_>,
    ) -> Vec<(String, Data)> {
        let mut entries = Vec::new();
        for (key, value) in map.iter().filter(|(_, value)| !value.reveal().is_null()) {
            let site = site.inside(Segment::Key(key.clone()));
            let is_bookkeeping =
                key == "__defaults" || (key.starts_with("__") && site.path.0.len() == 1);
            let data = match object.map(|object| object.properties.get(key)) {
                Some(Some(property)) if property.secret => Some(self.secret(value, &site)),
                Some(Some(property)) => self.value(value, &property.value_type, &site),
                _ if is_bookkeeping => None,
                Some(None) => self.leave_out("the schema has no such input", &site),
                None => self.value(value, element, &site),
            };
            entries.extend(data.map(|data| (escaped(key), data)));
        }
        for (key, _) in &mut entries {
            if let Some(rest) = function_name(key) {
                let name =
                    self.colons_variable.take().unwrap_or_else(|| self.unused_name("colons"));
                *key = format!("{}${{{name}}}{rest}", &key[..2]);
                self.colons_variable = Some(name);
            }
        }
        entries
    }

    fn value(&mut self, value: &Value, declared: &Type, site: &Site<'_>) -> Option<Data> {
        if !value.is_secret()
            && let Some(linked) = self.linked(value, false, site)
        {
            return Some(linked);
        }
        let declared = &*resolve(declared, site.package);
        let element = match declared {
            Type::Array(element) | Type::Map(element) => element,
            _ => &Type::Any,
        };
        Some(match (value, declared) {
            (Value::Secret(_) | Value::Sealed(_), _) => self.secret(value, site),
            (Value::String(string), _) => text(string),
            (Value::Array(items), _) => Data::List(
                (items.iter().enumerate())
                    .map(|(index, item)| {
                        let site = site.inside(Segment::Index(index));
                        self.value(item, element, &site).unwrap_or(Data::Null)
                    })
                    .collect(),
            ),
            (Value::Object(map), Type::Object(object)) => {
                Data::Map(self.fields(map, Some(object), element, site))
            }
            (Value::Object(map), _) => Data::Map(self.fields(map, None, element, site)),
            (Value::Asset(found), _) => asset(found),
            (Value::Archive(found), _) => archive(found),
            (Value::Output(output), _) => return self.value(&output.value, declared, site),
            (Value::Resource(other), _) => match (self.keys.get(&other.urn), &other.id) {
                (Some(key), _) => reference(key),
                (None, Some(id)) => return self.value(id, &Type::String, site),
                (None, None) => text(other.urn.as_str()),
            },
            (plain, _) => {
                return Data::from_value(plain)
                    .or_else(|| self.leave_out("YAML cannot hold it", site));
            }
        })
    }

    fn leave_out(&mut self, reason: &str, site: &Site<'_>) -> Option<Data> {
        let message = format!("`{}` is left out of the code: {reason}", site.path);
        self.notes.push(site.warning(message));
        None
    }

    fn secret(&mut self, value: &Value, site: &Site<'_>) -> Data {
        self.linked(value, true, site).unwrap_or_else(|| reference(&self.secret_key(value, site)))
    }

    fn secret_key(&mut self, value: &Value, site: &Site<'_>) -> String {
        let place = format!("{}-{}", site.urn.map_or("output", Urn::name), site.path);
        let words: Vec<&str> =
            place.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let key = self.unused_name(&words.join("-"));
        let (config_type, form) = match value.reveal() {
            Value::String(_) => (Some(("type", "string".into())), ""),
            Value::Array(_) | Value::Object(_) => (None, ", as JSON"),
            _ => (None, ""),
        };
        let declaration = config_type.into_iter().chain([("secret", Data::Bool(true))]);
        self.config.push((key.clone(), Data::map(declaration)));
        let instruction = site
            .warning(format!("`{}` is a secret, so the code reads it from config", site.path))
            .with_hint(format!("run `plumb config set --secret {key}` and give its value{form}"));
        let value = value.clone().into_secret();
        self.secrets.push(ConfigSecret { key: key.clone(), value, instruction });
        key
    }
}

/// The short form, unless that would find another type first.
fn written_type(token: &str, package: Option<&Package>) -> String {
    let short = short_form(token);
    let expanded = match short.split(':').collect::<Vec<_>>()[..] {
        [package, name] => format!("{package}:index:{name}"),
        _ => short.clone(),
    };
    let is_free = |package: &Package| matches!(package.resource(&expanded), Ok(None));
    if expanded == token || package.is_some_and(is_free) { short } else { token.to_owned() }
}

fn escaped(text: &str) -> String {
    if text.contains("${") || text.contains("$$") {
        text.replace('$', "$$")
    } else {
        text.to_owned()
    }
}

fn text(text: &str) -> Data {
    Data::String(escaped(text))
}

fn reference(name: &str) -> Data {
    Data::String(access(name, &[]))
}

fn asset(asset: &Asset) -> Data {
    Data::map([match &asset.source {
        AssetSource::Text(content) => ("fn::stringAsset", text(content)),
        AssetSource::Path(path) => ("fn::fileAsset", text(path)),
        AssetSource::Uri(uri) => ("fn::remoteAsset", text(uri)),
    }])
}

fn archive(found: &Archive) -> Data {
    let entry = |(name, entry): (&String, &ArchiveEntry)| match entry {
        ArchiveEntry::Asset(inner) => (escaped(name), asset(inner)),
        ArchiveEntry::Archive(inner) => (escaped(name), archive(inner)),
    };
    Data::map([match &found.source {
        ArchiveSource::Entries(entries) => {
            ("fn::assetArchive", Data::map(entries.iter().map(entry)))
        }
        ArchiveSource::Path(path) => ("fn::fileArchive", text(path)),
        ArchiveSource::Uri(uri) => ("fn::remoteArchive", text(uri)),
    }])
}
