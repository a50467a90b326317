//! Writes the program for resources that were imported.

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
    let resources = declared.into_iter().map(|resource| writer.resource(resource)).collect();
    let variables = writer.colons_variable.map(|name| (name, "::".into()));
    let sections = [
        ("config", writer.config),
        ("variables", Vec::from_iter(variables)),
        ("resources", resources),
    ];
    let written =
        sections.into_iter().filter(|(name, entries)| !entries.is_empty() || *name == "resources");
    let text =
        plumb_yaml::emit(&Data::map(written.map(|(name, entries)| (name, Data::Map(entries)))));
    ImportedProgram { text, notes: writer.notes }
}

#[derive(Default)]
struct Writer {
    taken: BTreeSet<String>,
    keys: BTreeMap<Urn, String>,
    config: Vec<(String, Data)>,
    /// Holds the colons of `fn::`, for a key that would otherwise read as a call.
    colons_variable: Option<String>,
    notes: Diagnostics,
}

/// Where in which resource a value lies.
struct Site<'a> {
    urn: &'a Urn,
    package: Option<&'a Package>,
    path: PropertyPath,
}

impl Site<'_> {
    fn inside(&self, segment: Segment) -> Self {
        Site { path: self.path.join(segment), ..*self }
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

    fn resource(&mut self, resource: &ImportedResource<'_>) -> (String, Data) {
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
        let site = Site { urn: &state.urn, package, path: PropertyPath::default() };
        let properties =
            self.fields(&state.inputs, schema.as_ref().map(|s| &s.inputs), &Type::Any, &site);
        let options = self.options(state);
        for (name, entries) in [("properties", properties), ("options", options)] {
            fields.extend((!entries.is_empty()).then_some((name, Data::Map(entries))));
        }
        (key, Data::map(fields))
    }

    fn options(&mut self, state: &ResourceState) -> Vec<(String, Data)> {
        let parent = state.parent.as_ref().filter(|parent| !parent.is_root_stack());
        let provider = state.provider.as_ref().map(|provider| &provider.urn);
        let provider = provider.filter(|provider| !provider.is_default_provider());
        let mut options = Vec::new();
        for (option, urn) in [("parent", parent), ("provider", provider)] {
            let Some(urn) = urn else { continue };
            if !self.keys.contains_key(urn) {
                let key = self.unused_name(urn.name());
                let message = format!("the code expects the program to declare `{urn}` as `{key}`");
                self.notes.push(Diagnostic::info(message));
                self.keys.insert(urn.clone(), key);
            }
            options.push((option.to_owned(), reference(&self.keys[urn])));
        }
        options.extend(state.protect.then(|| ("protect".to_owned(), Data::Bool(true))));
        options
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
        self.notes.push(Diagnostic::warning(message).on(site.urn));
        None
    }

    fn secret(&mut self, value: &Value, site: &Site<'_>) -> Data {
        let place = format!("{}-{}", site.urn.name(), site.path);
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
        let note = Diagnostic::warning(format!(
            "`{}` is a secret, so the code reads it from config",
            site.path
        ))
        .with_hint(format!("run `plumb config set --secret {key}` and give its value{form}"));
        self.notes.push(note.on(site.urn));
        reference(&key)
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
    Data::String(match name.contains(['.', '[', '}']) {
        true => format!("${{[\"{}\"]}}", name.replace('"', "\\\"")),
        false => format!("${{{name}}}"),
    })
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
