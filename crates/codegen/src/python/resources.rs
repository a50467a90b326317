//! The file of one resource.

use std::collections::BTreeMap;

use super::types::{Fields, Side, docstring};
use super::{Sdk, attribute, scope};
use crate::model::{Docs, Property, Resource, Role};
use crate::names::pascal;
use crate::text::{quote, quote_all};

/// The parameters of every constructor, and the attributes of every resource.
const INHERITED: &str = "resource_name opts urn get get_provider package register_outputs \
    pulumi_type pulumi_resource_name translate_input_property translate_output_property \
    _childResources _transformations _providers _provider _name _type _protect _version _aliases";

/// The Python name of each property, which is the same as an input and as an output.
struct Spelling<'a>(BTreeMap<&'a str, String>);

impl<'a> Spelling<'a> {
    fn fields(&self, properties: &'a [Property]) -> Vec<(String, &'a Property)> {
        properties.iter().map(|property| (self.0[&*property.name].clone(), property)).collect()
    }
}

fn names_where(fields: &Fields, test: fn(&Property) -> bool) -> String {
    quote_all(fields.iter().filter(|(_, field)| test(field)).map(|(name, _)| name))
}

impl Sdk<'_> {
    pub(super) fn resource(&self, name: &str, resource: &Resource) -> String {
        let mut scope = scope(INHERITED);
        if resource.role != Role::Component {
            scope.reserve("id");
        }
        let mut spelling = Spelling(BTreeMap::new());
        for property in resource.outputs.iter().chain(&resource.inputs).chain(&resource.state) {
            spelling
                .0
                .entry(&property.name)
                .or_insert_with(|| scope.claim(&attribute(&property.name)));
        }
        let (inputs, outputs) =
            (spelling.fields(&resource.inputs), spelling.fields(&resource.outputs));
        let state = spelling.fields(&resource.state);
        let (mut out, mut methods) = (String::new(), String::new());
        self.input_class(&mut out, &format!("{name}Args"), &Docs::default(), &inputs);
        if resource.role == Role::Custom {
            self.input_class(&mut out, &format!("_{name}State"), &Docs::default(), &state);
        }
        for method in &resource.methods {
            let method_name = scope.claim(&attribute(&method.header.name));
            let stem = format!("{name}{}", pascal(&method_name.replace('_', "-")));
            self.method(&mut out, &mut methods, &method_name, &stem, method);
        }
        let base = match resource.role {
            Role::Provider => "ProviderResource",
            Role::Custom => "CustomResource",
            Role::Component => "ComponentResource",
        };
        line!(out, "\n\nclass {name}(_p.{base}):");
        docstring(&mut out, "    ", &resource.header.docs);
        self.overloads(&mut out, name, resource, &inputs);
        self.constructor(&mut out, name, resource, &inputs, &outputs);
        if resource.role == Role::Custom {
            self.getter(&mut out, name, &state);
        }
        for (name, output) in &outputs {
            let value_type = self.output_type(&output.value_type, !output.required_output);
            line!(out, "\n    @_b.property\n    @_p.getter(name={})", quote(&output.name));
            line!(out, "    def {name}(__self__) -> _p.Output[{value_type}]:");
            docstring(&mut out, "        ", &self.package.docs_of(output));
            line!(
                out,
                "        return _t.cast(\"_p.Output[_t.Any]\", _p.get(__self__, \"{name}\"))"
            );
        }
        out + &methods
    }

    fn overloads(&self, out: &mut String, name: &str, resource: &Resource, inputs: &Fields) {
        let start = "\n    @_t.overload\n    def __init__(\n        __self__,\n        resource_name: _b.str,";
        let options = "        opts: _t.Optional[_p.ResourceOptions] = None,";
        line!(
            out,
            "{start}\n{options}\n{}    ) -> None:",
            self.keywords(inputs, "        ", Side::Parameter)
        );
        docstring(out, "        ", &self.with_parameters(&resource.header.docs, inputs));
        line!(
            out,
            "        ...\n{start}\n        args: {name}Args,\n{options}\n    ) -> None: ..."
        );
    }

    fn constructor(
        &self,
        out: &mut String,
        name: &str,
        resource: &Resource,
        inputs: &Fields,
        outputs: &Fields,
    ) {
        line!(
            out,
            "\n    def __init__(__self__, resource_name: _b.str, *positional: _t.Any, **named: _t.Any) -> None:"
        );
        if let Some(message) = &resource.header.docs.deprecation {
            line!(out, "        _sdk.deprecated(True, \"{name}\", {})", quote(message));
        }
        line!(out, "        inputs, opts = _sdk.arguments({name}Args, positional, named)");
        let mut token = &resource.header.token;
        if resource.role == Role::Provider {
            token = &self.package.name;
            line!(out, "        inputs = _sdk.as_text(inputs)");
        }
        let secrets = names_where(inputs, |input| input.secret && !input.value_type.plain);
        let aliases =
            resource.aliases.iter().map(|token| format!("_p.Alias(type_={})", quote(token)));
        let added = [
            ("aliases", aliases.collect::<Vec<_>>().join(", ")),
            (
                "additional_secret_outputs",
                quote_all(resource.outputs_where(|output| output.secret)),
            ),
            (
                "replace_on_changes",
                quote_all(resource.outputs_where(|output| output.replace_on_changes)),
            ),
        ];
        let added = added.iter().filter(|(_, items)| !items.is_empty());
        let added: String = added.map(|(option, items)| format!(", {option}=[{items}]")).collect();
        line!(
            out,
            "        super().__init__(\n            {},\n            resource_name,",
            quote(token)
        );
        line!(
            out,
            "            _sdk.expect(inputs, [{}], [{secrets}]),",
            names_where(outputs, |_| true)
        );
        line!(out, "            _sdk.options(opts{added}),");
        if resource.role == Role::Component {
            line!(out, "            remote=True,");
        }
        line!(out, "            package_ref=_sdk.package_reference(),\n        )");
    }

    fn getter(&self, out: &mut String, name: &str, state: &Fields) {
        line!(
            out,
            "\n    @_b.staticmethod\n    def get(\n        resource_name: _b.str,\n        id: _p.Input[_b.str],"
        );
        let keywords = self.keywords(state, "        ", Side::Parameter);
        line!(
            out,
            "        opts: _t.Optional[_p.ResourceOptions] = None,\n{keywords}    ) -> {name}:"
        );
        line!(out, "        \"\"\"Reads an existing resource, without managing it.\"\"\"");
        let values: Vec<_> = state.iter().map(|(name, _)| format!("{name}={name}")).collect();
        line!(out, "        _state = _{name}State({})", values.join(", "));
        line!(
            out,
            "        return _sdk.read({name}, resource_name, _sdk.options(opts, id=id), _state)"
        );
    }
}
