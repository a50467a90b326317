//! Functions, and the methods of resources.

use super::types::{Fields, Side, docstring};
use super::{Sdk, attributes, scope};
use crate::model::{Docs, Function, Returns};
use crate::text::quote;

/// How generated code calls one function.
struct Call {
    /// The type of what it returns.
    returns: String,
    /// The class of the reply, or `None` if that holds a single value.
    result_class: String,
    /// Its token and its inputs.
    arguments: String,
}

impl Sdk<'_> {
    /// A file's text, and the names that it defines.
    pub(super) fn function(
        &self,
        name: &str,
        stem: &str,
        function: &Function,
    ) -> (String, Vec<String>) {
        let mut names = vec![name.to_owned(), format!("{name}_output")];
        let (mut out, fields) = (String::new(), attributes(&function.inputs, &mut scope("opts")));
        let Call { returns, result_class, arguments } =
            self.call(&mut out, stem, function, &fields);
        if matches!(function.returns, Returns::Properties(_)) {
            line!(out, "\n\nAwaitable{returns} = {returns}");
            names.extend([format!("Awaitable{returns}"), returns.clone()]);
        }
        let any_options = "_t.Union[_p.InvokeOptions, _p.InvokeOutputOptions]";
        for (suffix, side, options, returns) in [
            ("", Side::Plain, "_p.InvokeOptions", returns.clone()),
            ("_output", Side::Parameter, any_options, format!("_p.Output[{returns}]")),
        ] {
            let parameters = self.in_order(&fields, function.positional, side);
            line!(
                out,
                "\n\ndef {name}{suffix}(\n{parameters}    opts: _t.Optional[{options}] = None,\n) -> {returns}:"
            );
            docstring(&mut out, "    ", &self.with_parameters(&function.header.docs, &fields));
            if let Some(message) = &function.header.docs.deprecation {
                line!(out, "    _sdk.deprecated(True, \"{name}\", {})", quote(message));
            }
            line!(
                out,
                "    return _t.cast(\"{returns}\", _sdk.invoke{suffix}({arguments}, opts, {result_class}))"
            );
        }
        (out, names)
    }

    /// Parameters may be given by position for as long as no required one follows an optional one.
    fn in_order(&self, fields: &Fields, positional: bool, side: Side) -> String {
        let mut fields = fields.to_vec();
        if !positional {
            fields.sort_by_key(|(_, field)| !field.must_be_given());
        }
        let out_of_order = fields
            .windows(2)
            .position(|pair| !pair[0].1.must_be_given() && pair[1].1.must_be_given());
        let (first, rest) = fields.split_at(out_of_order.map_or(fields.len(), |at| at + 1));
        self.parameters(first, "    ", side) + &self.keywords(rest, "    ", side)
    }

    /// Its classes go to `classes`, and the method itself to `out`.
    pub(super) fn method(
        &self,
        classes: &mut String,
        out: &mut String,
        name: &str,
        stem: &str,
        method: &Function,
    ) {
        let fields = attributes(&method.inputs, &mut scope(""));
        let Call { mut returns, result_class, arguments } =
            self.call(classes, stem, method, &fields);
        let mut result = format!("_sdk.method({arguments}, __self__, {result_class})");
        let lifts = self.package.language.python.lift_single_value_method_returns;
        if let Some(only) = method.returns.lifted(lifts) {
            let names = attributes(method.returns.properties(), &mut scope(""));
            returns = self.output_type(&only.value_type, !only.required_output);
            result += &format!(".apply(lambda result: result.{})", names[0].0);
        }
        let keywords = self.keywords(&fields, "        ", Side::Parameter);
        line!(
            out,
            "\n    def {name}(\n        __self__,\n{keywords}    ) -> _p.Output[{returns}]:"
        );
        docstring(out, "        ", &self.with_parameters(&method.header.docs, &fields));
        line!(out, "        return _t.cast(\"_p.Output[_t.Any]\", {result})");
    }

    /// Writes the classes of a function's inputs and of its result.
    fn call(&self, out: &mut String, stem: &str, function: &Function, fields: &Fields) -> Call {
        self.input_class(out, &format!("_{stem}Args"), &Docs::default(), fields);
        let values: Vec<_> = fields.iter().map(|(name, _)| format!("{name}={name}")).collect();
        let arguments =
            format!("{}, _{stem}Args({})", quote(&function.header.token), values.join(", "));
        match &function.returns {
            Returns::Value(value) => Call {
                returns: self.output_type(value, false),
                result_class: "None".to_owned(),
                arguments,
            },
            Returns::Properties(properties) => {
                let class = format!("{stem}Result");
                self.output_class(out, &class, "_sdk.Result", &Docs::default(), properties);
                Call { returns: class.clone(), result_class: class, arguments }
            }
        }
    }
}
