//! A package with every reference resolved. Definitions refer to each other by index.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::spec::LanguageSpec;

pub struct Package {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    pub(crate) namespace: Option<String>,
    pub(crate) docs: Docs,
    pub(crate) repository: Option<String>,
    pub(crate) download_url: Option<String>,
    pub(crate) base: Option<BasePlugin>,
    /// Decides where a Go module keeps its files.
    pub(crate) support_pack: bool,
    pub(crate) language: LanguageSpec,
    pub(crate) config: Vec<Property>,
    /// The provider comes first.
    pub(crate) resources: Vec<Resource>,
    pub(crate) functions: Vec<Function>,
    pub(crate) objects: Vec<Object>,
    pub(crate) enums: Vec<Enum>,
}

/// The plugin behind a parameterized package.
pub(crate) struct BasePlugin {
    pub name: String,
    pub version: String,
    /// Base64.
    pub parameter: String,
}

#[derive(Clone, Default)]
pub(crate) struct Docs {
    pub description: String,
    pub deprecation: Option<String>,
}

/// What every definition has. Its text is as the schema gives it.
pub(crate) struct Header {
    pub token: String,
    /// Empty for the root; its parts are separated by `/`.
    pub module: String,
    pub name: String,
    pub docs: Docs,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Type {
    pub kind: Kind,
    /// As an input, it takes no output.
    pub plain: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Also the types of other packages.
    Any,
    Bool,
    Integer,
    Number,
    String,
    Asset,
    Archive,
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
    Object(usize),
    Enum(usize),
    Resource(usize),
    /// A resource of another package.
    AnyResource,
}

#[derive(Clone)]
pub(crate) struct Property {
    pub name: String,
    pub value_type: Type,
    pub docs: Docs,
    /// As the schema lists it. An object type may say more for each direction.
    pub required: bool,
    pub required_input: bool,
    pub required_output: bool,
    pub secret: bool,
    pub replace_on_changes: bool,
    pub constant: Option<Json>,
    pub default: Option<Json>,
    pub environment: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Provider,
    Custom,
    Component,
}

pub(crate) struct Resource {
    pub header: Header,
    pub role: Role,
    pub inputs: Vec<Property>,
    /// Without those that every resource of its role has.
    pub outputs: Vec<Property>,
    pub state: Vec<Property>,
    pub aliases: Vec<String>,
    /// Each is named as the resource names it.
    pub methods: Vec<Function>,
}

pub(crate) struct Function {
    pub header: Header,
    pub inputs: Vec<Property>,
    /// It takes its inputs one by one, in their order.
    pub positional: bool,
    pub returns: Returns,
}

pub(crate) enum Returns {
    Properties(Vec<Property>),
    /// The only value of the provider's reply.
    Value(Type),
}

pub(crate) struct Object {
    pub header: Header,
    pub properties: Vec<Property>,
    pub is_input: bool,
    pub is_output: bool,
    /// One of its properties has a default, or is an object that has.
    pub has_defaults: bool,
}

pub(crate) struct Enum {
    pub header: Header,
    pub underlying: Kind,
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub name: String,
    pub value: Json,
    pub docs: Docs,
}

impl Package {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// The name of its folder among a project's SDKs.
    pub fn folder_name(&self) -> String {
        let parts = self.namespace.iter().chain([&self.name]);
        parts.map(String::as_str).collect::<Vec<_>>().join("-")
    }

    /// Whether a `packages` entry needs parameters to give this package.
    pub fn is_parameterized(&self) -> bool {
        self.base.is_some()
    }

    /// What tells an engine which plugin serves the package.
    pub(crate) fn plugin_manifest(&self) -> Json {
        let (name, version) = match &self.base {
            Some(base) => (&base.name, Some(&base.version)),
            None => (&self.name, self.version.as_ref()),
        };
        let parameterization = self.base.as_ref().map(|base| {
            serde_json::json!({"name": self.name, "version": self.version, "value": base.parameter})
        });
        let mut manifest = serde_json::json!({
            "resource": true,
            "name": name,
            "version": version,
            "server": self.download_url,
            "parameterization": parameterization,
        });
        manifest
            .as_object_mut()
            .into_iter()
            .for_each(|map| map.retain(|_, value| !value.is_null()));
        manifest
    }

    /// Every function, methods included.
    pub(crate) fn callables(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().chain(self.resources.iter().flat_map(|resource| &resource.methods))
    }

    /// The object types and the enums that these types lead to.
    pub(crate) fn reachable<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Type>,
    ) -> (BTreeSet<usize>, BTreeSet<usize>) {
        let (mut objects, mut enums) = (BTreeSet::new(), BTreeSet::new());
        let mut waiting: Vec<&Type> = roots.into_iter().collect();
        while let Some(next) = waiting.pop() {
            match &next.kind {
                Kind::Array(element) | Kind::Map(element) => waiting.push(element),
                Kind::Union(members) => waiting.extend(members),
                Kind::Enum(index) => drop(enums.insert(*index)),
                Kind::Object(index) if objects.insert(*index) => {
                    waiting.extend(types_of(&self.objects[*index].properties));
                }
                _ => {}
            }
        }
        (objects, enums)
    }

    /// The kind of a scalar, seen through enums.
    pub(crate) fn scalar(&self, value_type: &Type) -> Option<Kind> {
        match &value_type.kind {
            Kind::Bool | Kind::Integer | Kind::Number | Kind::String => {
                Some(value_type.kind.clone())
            }
            Kind::Enum(index) => Some(self.enums[*index].underlying.clone()),
            Kind::Union(members) => {
                let kinds: BTreeSet<_> = members.iter().map(|member| self.scalar(member)).collect();
                (kinds.len() == 1).then(|| kinds.into_iter().next())??
            }
            _ => None,
        }
    }

    /// How an SDK's runtime is to read text, from the environment or the stack's configuration.
    pub(crate) fn text_form(&self, value_type: &Type) -> &'static str {
        match self.scalar(value_type) {
            Some(Kind::String) => "string",
            Some(Kind::Bool) => "boolean",
            _ => "json",
        }
    }

    /// The values that a property accepts, if they are those of an enum.
    pub(crate) fn accepted_values(&self, value_type: &Type) -> Option<String> {
        match &value_type.kind {
            Kind::Enum(index) => {
                let values =
                    self.enums[*index].members.iter().map(|member| member.value.to_string());
                Some(values.collect::<Vec<_>>().join(", "))
            }
            Kind::Array(element) | Kind::Map(element) => self.accepted_values(element),
            _ => None,
        }
    }

    /// A property's description, with what its type in an SDK cannot say.
    pub(crate) fn docs_of(&self, property: &Property) -> Docs {
        let accepted = self.accepted_values(&property.value_type);
        let environment =
            (!property.environment.is_empty()).then(|| property.environment.join(", "));
        let notes = [
            Some(property.docs.description.clone()).filter(|text| !text.is_empty()),
            accepted.map(|values| format!("Accepted values: {values}.")),
            environment.map(|names| format!("If unset, it comes from {names}.")),
            property.default.as_ref().map(|value| format!("Default: {value}.")),
            property.secret.then(|| "This is a secret.".to_owned()),
        ];
        let description = notes.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        Docs { description, deprecation: property.docs.deprecation.clone() }
    }
}

impl Property {
    pub fn has_default(&self) -> bool {
        self.constant.is_some() || self.default.is_some() || !self.environment.is_empty()
    }

    pub fn must_be_given(&self) -> bool {
        self.required_input && !self.has_default()
    }
}

impl Resource {
    pub fn outputs_where(&self, test: impl Fn(&Property) -> bool) -> Vec<&str> {
        self.outputs.iter().filter(|output| test(output)).map(|output| &*output.name).collect()
    }
}

impl Returns {
    pub fn properties(&self) -> &[Property] {
        match self {
            Returns::Properties(properties) => properties,
            Returns::Value(_) => &[],
        }
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> {
        let value = if let Returns::Value(value) = self { Some(value) } else { None };
        types_of(self.properties()).chain(value)
    }

    /// The property that a method returns in place of an object, if the language lifts it.
    pub fn lifted(&self, lifts: bool) -> Option<&Property> {
        match self.properties() {
            [only] if lifts => Some(only),
            _ => None,
        }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Type { kind, plain: false }
    }
}

pub(crate) fn types_of(properties: &[Property]) -> impl Iterator<Item = &Type> {
    properties.iter().map(|property| &property.value_type)
}
