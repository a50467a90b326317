//! From the JSON shapes to the model, with every fault of the schema.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use serde_json::Value as Json;

use crate::model::{
    BasePlugin, Docs, Enum, Function, Header, Kind, Member, Object, Package, Property, Resource,
    Returns, Role, Type, types_of,
};
use crate::spec::{FunctionSpec, Map, Names, PackageSpec, ResourceSpec, TypeSpec};

/// Where a description turns into examples, which are written for one language each.
const EXAMPLES: [&str; 4] =
    ["{{% examples", "\n## Example", "\n## Import", "<!--Start PulumiCodeChooser"];

struct Binder {
    module_format: Option<Regex>,
    types: BTreeMap<String, Kind>,
    resources: BTreeMap<String, usize>,
    faults: RefCell<Vec<String>>,
}

impl Package {
    /// Reads a schema in Pulumi's JSON format. `version` replaces the one that it gives.
    pub fn parse(text: &str, version: Option<&str>) -> Result<Package, Vec<String>> {
        let mut spec: PackageSpec =
            serde_json::from_str(text).map_err(|error| vec![error.to_string()])?;
        spec.version = version.map(str::to_owned).or(spec.version);
        let binder = Binder::new(&spec);
        let mut package = binder.package(spec);
        let faults = binder.faults.take();
        if !faults.is_empty() {
            return Err(faults);
        }
        package.mark_directions();
        package.mark_defaults();
        Ok(package)
    }

    /// A type that nothing uses goes both ways, since another package may use it.
    fn mark_directions(&mut self) {
        let (resources, callables) = (|| self.resources.iter(), || self.callables());
        let inputs = resources().flat_map(|resource| [&resource.inputs, &resource.state]);
        let inputs = inputs.chain(callables().map(|function| &function.inputs));
        let (inputs, _) = self.reachable(inputs.flat_map(|properties| types_of(properties)));
        let outputs = resources().flat_map(|resource| types_of(&resource.outputs));
        let outputs = outputs.chain(callables().flat_map(|function| function.returns.types()));
        let (outputs, _) = self.reachable(outputs.chain(types_of(&self.config)));
        let unused =
            (0..self.objects.len()).filter(|at| !inputs.contains(at) && !outputs.contains(at));
        let unused: Vec<Type> = unused.map(|index| Kind::Object(index).into()).collect();
        let (both, _) = self.reachable(&unused);
        for (index, object) in self.objects.iter_mut().enumerate() {
            object.is_input = inputs.contains(&index) || both.contains(&index);
            object.is_output = outputs.contains(&index) || both.contains(&index);
        }
    }

    fn mark_defaults(&mut self) {
        let mut holders: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut waiting = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            for property in &object.properties {
                waiting.extend(property.has_default().then_some(index));
                if let Kind::Object(held) = property.value_type.kind {
                    holders.entry(held).or_default().push(index);
                }
            }
        }
        while let Some(index) = waiting.pop() {
            self.objects[index].has_defaults = true;
            waiting.extend(holders.remove(&index).unwrap_or_default());
        }
    }
}

impl Binder {
    fn new(spec: &PackageSpec) -> Self {
        let (mut objects, mut enums) = (0.., 0..);
        let types = spec.types.iter().flatten().map(|(token, definition)| {
            let kind = match primitive(definition) {
                _ if is_enum(definition) => enums.next().map(Kind::Enum),
                None => objects.next().map(Kind::Object),
                primitive => primitive,
            };
            (token.clone(), kind.unwrap_or(Kind::Any))
        });
        let format = spec.meta.as_ref().and_then(|meta| non_empty(meta.module_format.clone()));
        let format = format.map(|pattern| Regex::new(&pattern)).transpose();
        let faults = format.is_err().then(|| "`meta.moduleFormat` is not a pattern".into());
        Binder {
            types: types.collect(),
            resources: spec.resources.iter().flat_map(BTreeMap::keys).cloned().zip(1..).collect(),
            faults: RefCell::new(faults.into_iter().collect()),
            module_format: format.ok().flatten(),
        }
    }

    fn fault(&self, fault: String) {
        self.faults.borrow_mut().push(fault);
    }

    /// These go into paths and into the manifests of package managers.
    fn checked(&self, what: &str, text: Option<String>, punctuation: &str) -> Option<String> {
        let text = non_empty(text)?;
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
        if !text.trim_start_matches('@').starts_with(|c: char| c.is_ascii_alphanumeric())
            || !text.chars().all(is_allowed)
            || text.contains("..")
        {
            self.fault(format!(
                "{what} {text:?} may hold only letters, digits and `{punctuation}`"
            ));
        }
        Some(text)
    }

    fn package(&self, spec: PackageSpec) -> Package {
        let name = self.checked("the name", Some(spec.name), "-_").unwrap_or_else(|| {
            self.fault("it has no `name`".to_owned());
            String::new()
        });
        let version = spec.version.map(|text| text.trim_start_matches('v').to_owned());
        let version = self.checked("the version", version, ".-+");
        if spec.extension_parameterization.is_some() {
            self.fault("it is an extension package, which plumb does not support".to_owned());
        }
        if spec.parameterization.is_some() && version.is_none() {
            self.fault("it has no `version`, which a parameterized package needs".to_owned());
        }
        let mut language = spec.language.unwrap_or_default();
        for (what, text, punctuation) in [
            ("the Node package", &mut language.nodejs.package_name, "@/-_."),
            ("the Python package", &mut language.python.package_name, "-_"),
            ("the Go import path", &mut language.go.import_base_path, "/-_.~"),
            ("the Go module", &mut language.go.module_path, "/-_.~"),
        ] {
            *text = self.checked(what, text.take(), punctuation);
        }
        let mut functions = spec.functions.unwrap_or_default();
        let provider = (format!("pulumi:providers:{name}"), spec.provider.unwrap_or_default());
        let resources = [provider].into_iter().chain(spec.resources.unwrap_or_default());
        let resources = resources.enumerate().map(|(index, (token, resource))| {
            self.resource(token, resource, index == 0, &mut functions)
        });
        let resources = resources.collect();
        let (enums, objects): (Vec<_>, Vec<_>) =
            spec.types.into_iter().flatten().partition(|(_, definition)| is_enum(definition));
        let objects = objects.into_iter().filter(|(_, definition)| primitive(definition).is_none());
        let config = spec.config.and_then(|config| config.variables);
        Package {
            namespace: self.checked("the namespace", spec.namespace, "-_"),
            docs: docs(spec.description, None),
            repository: non_empty(spec.repository),
            download_url: non_empty(spec.download_url),
            support_pack: spec.parameterization.is_some()
                || spec.meta.is_some_and(|meta| meta.support_pack),
            base: spec.parameterization.map(|parameterization| BasePlugin {
                name: parameterization.base_provider.name,
                version: parameterization.base_provider.version,
                parameter: parameterization.parameter.unwrap_or_default(),
            }),
            config: self.properties("config", config, None),
            functions: (functions.into_iter())
                .map(|(token, function)| self.function(token, function))
                .collect(),
            objects: objects.map(|(token, object)| self.object(token, object)).collect(),
            enums: enums.into_iter().map(|(token, spec)| self.enumeration(token, spec)).collect(),
            name,
            version,
            language,
            resources,
        }
    }

    fn header(&self, token: String, docs: Docs) -> Header {
        let parts: Vec<&str> = token.split(':').collect();
        let (module, name) = match parts[..] {
            ["pulumi", "providers", _] => ("", "Provider"),
            [_, module, name] => match &self.module_format {
                Some(format) => {
                    let found = format.captures(module).and_then(|groups| groups.get(1));
                    (found.map_or("", |found| found.as_str()), name)
                }
                None => (module, name),
            },
            _ => {
                self.fault(format!("the token {token:?} is not `package:module:name`"));
                ("", "")
            }
        };
        let module = if module == "index" { "" } else { module };
        Header { module: module.to_owned(), name: name.to_owned(), docs, token }
    }

    fn resource(
        &self,
        token: String,
        spec: ResourceSpec,
        is_provider: bool,
        functions: &mut BTreeMap<String, FunctionSpec>,
    ) -> Resource {
        let role = match (is_provider, spec.is_component) {
            (true, _) => Role::Provider,
            (false, true) => Role::Component,
            (false, false) => Role::Custom,
        };
        let mut outputs = self.properties(&token, spec.properties, spec.required);
        outputs.retain(|output| output.name != "urn" && (output.name != "id" || spec.is_component));
        // A provider's settings travel as text, so only text comes back as what it was.
        outputs.retain(|output| !is_provider || output.value_type.kind == Kind::String);
        let methods = spec.methods.into_iter().flatten().filter_map(|(name, function)| {
            let Some(definition) = functions.remove(&function) else {
                self.fault(format!("`{token}` has the method {function:?}, which is not defined"));
                return None;
            };
            let mut method = self.function(function, definition);
            method.header.name = name;
            Some(method)
        });
        let aliases = spec.aliases.iter().flatten();
        let aliases = aliases.filter_map(|alias| alias.get("type").unwrap_or(alias).as_str());
        Resource {
            role,
            outputs,
            methods: methods.collect(),
            aliases: aliases.map(str::to_owned).collect(),
            inputs: self.properties(&token, spec.input_properties, spec.required_inputs),
            state: self.properties(
                &token,
                spec.state_inputs.and_then(|state| state.properties),
                None,
            ),
            header: self.header(token, docs(spec.description, spec.deprecation_message)),
        }
    }

    fn function(&self, token: String, spec: FunctionSpec) -> Function {
        let mut inputs = spec.inputs.unwrap_or_default();
        inputs.properties.iter_mut().for_each(|properties| drop(properties.remove("__self__")));
        let mut inputs = self.properties(&token, inputs.properties, inputs.required);
        let order = spec.multi_argument_inputs.unwrap_or_default();
        inputs.sort_by_key(|input| order.iter().position(|name| *name == input.name));
        let outputs = spec.outputs.unwrap_or_default();
        // `outputs` is either an object written in place or any other type.
        let names_a_type = outputs.reference.is_some()
            || outputs.one_of.is_some()
            || outputs.additional_properties.is_some()
            || outputs.kind.as_deref().is_some_and(|kind| kind != "object");
        let returns = match outputs.properties {
            None if names_a_type => Returns::Value(self.value_type(&token, &outputs)),
            properties => {
                Returns::Properties(self.properties(&token, properties, outputs.required))
            }
        };
        let header = self.header(token, docs(spec.description, spec.deprecation_message));
        Function { header, inputs, positional: !order.is_empty(), returns }
    }

    fn object(&self, token: String, spec: TypeSpec) -> Object {
        let mut properties = self.properties(&token, spec.properties, spec.required);
        let options = spec.language.map(|language| language.nodejs).unwrap_or_default();
        for property in &mut properties {
            let listed = |names: &Names| names.as_ref().map(|names| names.contains(&property.name));
            let (input, output) =
                (listed(&options.required_inputs), listed(&options.required_outputs));
            property.required_input = input.unwrap_or(property.required);
            property.required_output = output.unwrap_or(property.required);
        }
        let header = self.header(token, docs(spec.description, spec.deprecation_message));
        Object { header, properties, is_input: false, is_output: false, has_defaults: false }
    }

    fn enumeration(&self, token: String, spec: TypeSpec) -> Enum {
        let underlying = primitive(&spec).unwrap_or(Kind::Any);
        let members = spec.members.into_iter().flatten().map(|member| {
            if !fits(&underlying, &member.value) {
                self.fault(format!("`{token}` has the value {}, of another type", member.value));
            }
            let text = || member.value.as_str().map_or(member.value.to_string(), str::to_owned);
            let name = non_empty(member.name).unwrap_or_else(text);
            Member {
                name,
                docs: docs(member.description, member.deprecation_message),
                value: member.value,
            }
        });
        let members = members.collect();
        let header = self.header(token, docs(spec.description, spec.deprecation_message));
        Enum { header, underlying, members }
    }

    fn properties(&self, owner: &str, specs: Map<TypeSpec>, required: Names) -> Vec<Property> {
        let required: BTreeSet<String> = required.into_iter().flatten().collect();
        let bind = |(name, spec): (String, TypeSpec)| {
            // Pulumi's Python SDK cannot declare such a property.
            if name.is_empty() {
                self.fault(format!("`{owner}` has a property with no name"));
            }
            let (value_type, required) = (self.value_type(owner, &spec), required.contains(&name));
            let scalar = |value: Option<Box<Json>>| {
                let value = *value?;
                let is_scalar = value.is_string() || value.is_number() || value.is_boolean();
                if !is_scalar || primitive(&spec).is_some_and(|kind| !fits(&kind, &value)) {
                    self.fault(format!(
                        "`{owner}` gives {name:?} the value {value}, of another type"
                    ));
                }
                Some(value)
            };
            Property {
                constant: scalar(spec.constant.clone()),
                default: scalar(spec.default.clone()),
                environment: spec
                    .default_info
                    .and_then(|info| info.environment)
                    .unwrap_or_default(),
                docs: docs(spec.description, spec.deprecation_message),
                secret: spec.secret,
                replace_on_changes: spec.replace_on_changes,
                required_input: required,
                required_output: required,
                name,
                value_type,
                required,
            }
        };
        specs.into_iter().flatten().map(bind).collect()
    }

    /// The JSON parser has already bounded the depth.
    fn value_type(&self, owner: &str, spec: &TypeSpec) -> Type {
        let inner = |inner: &Option<Box<TypeSpec>>, otherwise: Kind| {
            Box::new(inner.as_ref().map_or(otherwise.into(), |inner| self.value_type(owner, inner)))
        };
        let kind = match (&spec.reference, &spec.one_of, spec.kind.as_deref()) {
            (Some(reference), ..) => self.reference(reference, spec).unwrap_or_else(|| {
                self.fault(format!("`{owner}` refers to {reference:?}, which is not defined"));
                Kind::Any
            }),
            (None, Some(members), _) if !members.is_empty() => {
                Kind::Union(members.iter().map(|member| self.value_type(owner, member)).collect())
            }
            (None, _, Some("array")) => Kind::Array(inner(&spec.items, Kind::Any)),
            (None, _, Some("object")) => {
                Kind::Map(inner(&spec.additional_properties, Kind::String))
            }
            (None, _, other) => primitive(spec).unwrap_or_else(|| {
                self.fault(format!("`{owner}` uses the unknown type {:?}", other.unwrap_or("")));
                Kind::Any
            }),
        };
        Type { kind, plain: spec.plain.as_deref() == Some(&Json::Bool(true)) }
    }

    fn reference(&self, reference: &str, spec: &TypeSpec) -> Option<Kind> {
        let (document, path) = reference.split_once('#')?;
        let (section, token) = path.trim_start_matches('/').split_once('/').unwrap_or((path, ""));
        let token = percent_decode_str(token).decode_utf8_lossy();
        let local = match section {
            "types" => self.types.get(&*token).cloned(),
            "resources" => self.resources.get(&*token).copied().map(Kind::Resource),
            _ => None,
        };
        match (document, section) {
            ("pulumi.json", "/Asset") => Some(Kind::Asset),
            ("pulumi.json", "/Archive") => Some(Kind::Archive),
            ("pulumi.json", _) => Some(Kind::Any),
            ("", "/provider") => Some(Kind::Resource(0)),
            _ if local.is_some() => local,
            ("", "resources") if token.starts_with("pulumi:providers:") => Some(Kind::Resource(0)),
            // Bridged providers name a type that they never define, beside what it is underneath.
            ("", _) => primitive(spec),
            (_, "resources" | "/provider") => Some(Kind::AnyResource),
            _ => primitive(spec).or(Some(Kind::Any)),
        }
    }
}

fn is_enum(spec: &TypeSpec) -> bool {
    spec.members.as_ref().is_some_and(|members| !members.is_empty())
}

fn primitive(spec: &TypeSpec) -> Option<Kind> {
    match spec.kind.as_deref()? {
        "boolean" => Some(Kind::Bool),
        "integer" => Some(Kind::Integer),
        "number" => Some(Kind::Number),
        "string" => Some(Kind::String),
        _ => None,
    }
}

fn fits(kind: &Kind, value: &Json) -> bool {
    match kind {
        Kind::Bool => value.is_boolean(),
        Kind::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Kind::Number => value.is_number(),
        Kind::String => value.is_string(),
        _ => false,
    }
}

fn non_empty(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

fn docs(description: Option<String>, deprecation: Option<String>) -> Docs {
    let text = description.unwrap_or_default();
    let end = EXAMPLES.iter().filter_map(|marker| text.find(marker)).min().unwrap_or(text.len());
    Docs { description: text[..end].trim().to_owned(), deprecation: non_empty(deprecation) }
}
