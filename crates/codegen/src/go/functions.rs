//! Functions, the methods of resources, and the package's settings.

use super::objects::field_scope;
use super::shapes::Shape;
use super::{File, comment};
use crate::model::{Function, Kind, Property, Returns, Type};
use crate::names::pascal;
use crate::text::quote;

impl File<'_> {
    pub(super) fn function(&mut self, index: usize) {
        let (function, name) =
            (&self.sdk.package.functions[index], &self.sdk.names.functions[index]);
        let (token, docs) = (quote(&function.header.token), &function.header.docs);
        let inputs = self.fields(&function.inputs, &mut field_scope(""), |input| input.required);
        let [plain_parameter, parameter, plain_args, args] = match inputs.is_empty() {
            true => ["", "", "nil", "nil"].map(str::to_owned),
            false => [
                format!("args *{name}Args, "),
                format!("args {name}OutputArgs, "),
                "internal.Copy(args).Defaults()".to_owned(),
                "args".to_owned(),
            ],
        };
        let has_defaults = (inputs.iter())
            .any(|input| input.property.has_default() || self.holds_defaults(&input.shape));
        let (result, invoke) = match &function.returns {
            Returns::Properties(_) => (format!("*{name}Result"), format!("Invoke[{name}Result]")),
            Returns::Value(value) => {
                let plain = self.plain(&self.sdk.shape(self.module, value));
                (plain.clone(), format!("InvokeSingle[{plain}]"))
            }
        };
        line!(self.body);
        comment(&mut self.body, "", docs);
        line!(
            self.body,
            "func {name}(ctx *pulumi.Context, {plain_parameter}opts ...pulumi.InvokeOption) ({result}, error) {{"
        );
        line!(self.body, "\treturn internal.{invoke}(ctx, {token}, {plain_args}, opts)\n}}\n");
        let (reply, output, unwrap) = self.reply(name, &function.returns, false);
        comment(&mut self.body, "", docs);
        line!(
            self.body,
            "func {name}Output(ctx *pulumi.Context, {parameter}opts ...pulumi.InvokeOption) {output} {{"
        );
        let invoke =
            |args: &str| format!("internal.InvokeOutput[{reply}](ctx, {token}, {args}, opts)");
        let call = match has_defaults {
            // Only values that are known can be told from those that are not set.
            true => format!(
                "pulumi.ToOutput(args).ApplyT(func(v any) {reply} {{\n\t\tknown := v.({name}Args)\n\t\treturn {}\n\t}}).({reply})",
                invoke("known.Defaults()")
            ),
            false => invoke(&args),
        };
        line!(self.body, "\treturn {call}{unwrap}\n}}");
        if !inputs.is_empty() {
            line!(self.body);
            self.plain_structure(&format!("{name}Args"), &inputs);
            self.defaults_method(&format!("{name}Args"), &inputs);
            line!(self.body);
            self.input_structure(&format!("{name}OutputArgs"), &inputs);
            self.element_type(&format!("{name}OutputArgs"), &format!("{name}Args"));
        }
    }

    /// Writes the types of a reply. Returns the output that the engine resolves, the one that the
    /// caller gets, and what turns the first into the second.
    fn reply(&mut self, stem: &str, returns: &Returns, lifts: bool) -> (String, String, String) {
        let properties = match returns {
            Returns::Properties(properties) => properties,
            Returns::Value(value) => return self.single_reply(value),
        };
        let (name, output) = (format!("{stem}Result"), format!("{stem}ResultOutput"));
        let fields = self.fields(properties, &mut field_scope(&name), |field| field.required);
        self.plain_structure(&name, &fields);
        self.output_type(&output, &name);
        self.accessors(&name, &fields);
        line!(self.body);
        match &fields[..] {
            [only] if lifts => (output, self.output(&only.shape), format!(".{}()", only.name)),
            _ => (output.clone(), output, String::new()),
        }
    }

    /// Pulumi's SDK has a map of each of its own types, and of none of ours.
    fn single_reply(&self, value: &Type) -> (String, String, String) {
        let scalar = self.sdk.package.scalar(value).unwrap_or(Kind::Any);
        let shape = self.sdk.shape(self.module, &scalar.into());
        let (map, output) =
            (self.output(&shape.wrapped(super::shapes::Wrapper::Map)), self.output(&shape));
        let unwrap = format!(".ApplyT(internal.Only[{}]).({output})", self.plain(&shape));
        (map, output, unwrap)
    }

    pub(super) fn method(&mut self, owner: &str, name: &str, method: &Function) {
        let stem = self.sdk.claim(
            self.module,
            &format!("{owner}{name}"),
            &["{}Args", "{}Result", "{}ResultOutput"],
        );
        let inputs = self.fields(&method.inputs, &mut field_scope(""), |input| input.required);
        let (parameter, args) = match inputs.is_empty() {
            true => (String::new(), "nil"),
            false => (format!(", args *{stem}Args"), "internal.Copy(args)"),
        };
        if !inputs.is_empty() {
            self.arguments(&format!("{stem}Args"), &inputs);
        }
        line!(self.body);
        let lifts = self.sdk.package.language.go.lift_single_value_method_returns;
        let (reply, output, unwrap) = self.reply(&stem, &method.returns, lifts);
        comment(&mut self.body, "", &method.header.docs);
        line!(
            self.body,
            "func (r *{owner}) {name}(ctx *pulumi.Context{parameter}) ({output}, error) {{"
        );
        line!(
            self.body,
            "\treply, err := internal.Call[{reply}](ctx, {}, {args}, r)",
            quote(&method.header.token)
        );
        line!(
            self.body,
            "\tif err != nil {{\n\t\treturn {output}{{}}, err\n\t}}\n\treturn reply{unwrap}, nil\n}}"
        );
    }

    /// A setting that is not a scalar is given as its JSON text.
    pub(super) fn settings(&mut self) {
        for setting in &self.sdk.package.config {
            let name =
                self.sdk.claim(self.module, &format!("Get{}", pascal(&setting.name)), &["{}"]);
            let scalar = self.sdk.package.scalar(&setting.value_type);
            let default = setting.default.clone().filter(|_| scalar.is_some());
            let shape: Shape = self.sdk.shape(self.module, &scalar.unwrap_or(Kind::String).into());
            let fallback = self.fallback(&Property { default, ..setting.clone() }, &shape);
            line!(self.body);
            comment(&mut self.body, "", &self.sdk.package.docs_of(setting));
            line!(self.body, "func {name}(ctx *pulumi.Context) {} {{", self.plain(&shape));
            line!(
                self.body,
                "\treturn internal.Setting(ctx, {}, {fallback})\n}}",
                quote(&setting.name)
            );
        }
    }
}
