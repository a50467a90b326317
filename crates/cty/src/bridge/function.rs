//! A provider-defined function, whose positional parameters programs pass by name.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_schema::FunctionSchema;
use plumb_value::{PropertyMap, PropertyPath, Value};

use super::definition::{Side, object_type, schema_type};
use super::names::camel_case;
use super::{Marks, Origin, to_cty, to_properties};
use crate::{Cty, Field, Object, Type};

/// The one key of the reply of a function that returns anything but an object.
const RESULT: &str = "result";

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    pub token: String,
    /// Terraform's, such as `arn_parse`.
    pub name: String,
    pub returns: Type,
    pub deprecation: Option<String>,
    pub description: Option<String>,
    /// In the order of a call. `required` says that null is not allowed.
    pub(super) parameters: Vec<Field>,
    /// The last parameter is a list, whose items are passed singly.
    pub(super) is_variadic: bool,
    /// The parameters as an object type.
    inputs: Type,
}

impl Function {
    /// A parameter that is `required` cannot be null. `variadic` has the type of one argument.
    pub fn new(
        token: String,
        name: String,
        mut parameters: Vec<Field>,
        variadic: Option<Field>,
        returns: Type,
    ) -> Self {
        let is_variadic = variadic.is_some();
        parameters.extend(variadic.map(|item| Field { ty: Type::List(item.ty.into()), ..item }));
        let mut taken = BTreeSet::new();
        for (index, parameter) in parameters.iter_mut().enumerate() {
            let base = match camel_case(&parameter.name) {
                blank if blank.is_empty() => format!("arg{}", index + 1),
                base => base,
            };
            let variants = [base.clone()].into_iter().chain((2..).map(|n| format!("{base}{n}")));
            parameter.property =
                { variants }.find(|name| taken.insert(name.clone())).unwrap_or(base);
        }
        let mut fields = parameters.clone();
        if let Some(rest) = fields.last_mut().filter(|_| is_variadic) {
            (rest.required, rest.optional) = (false, true);
        }
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        let inputs = Type::Object(Arc::new(Object { fields }));
        let (deprecation, description) = (None, None);
        Function { token, name, returns, deprecation, description, parameters, is_variadic, inputs }
    }

    pub fn schema(&self) -> FunctionSchema {
        FunctionSchema {
            token: self.token.clone(),
            inputs: object_type(&self.inputs, Side::Input),
            returns: schema_type(&self.returns, Side::Output),
            deprecation: self.deprecation.clone(),
            description: self.description.clone(),
        }
    }

    /// The arguments of a call, in order and each with its type.
    pub fn arguments(&self, given: &PropertyMap) -> Result<Vec<(&Type, Cty)>, Diagnostics> {
        let object = to_cty(&self.inputs, given, Origin::Program)?;
        let mut arguments = Vec::new();
        for (index, parameter) in self.parameters.iter().enumerate() {
            let position =
                self.inputs.fields().iter().position(|f| f.property == parameter.property);
            let value = position.map_or(&Cty::Null, |position| object.item(position));
            if !self.is_variadic || index + 1 < self.parameters.len() {
                arguments.push((&parameter.ty, value.clone()));
            } else if value.is_unknown() {
                arguments.push((parameter.ty.item(0), Cty::Unknown));
            } else if parameter.required && value.items().iter().any(Cty::is_null) {
                let path = PropertyPath::key(&parameter.property);
                let error = Diagnostic::error(format!("`{path}` cannot have a null item"));
                return Err(error.for_path(path).into());
            } else {
                let item_type = parameter.ty.item(0);
                arguments.extend(value.items().iter().map(|item| (item_type, item.clone())));
            }
        }
        Ok(arguments)
    }

    /// The property that gave the argument at `position` of a call.
    pub fn argument_path(&self, position: usize) -> Option<PropertyPath> {
        let rest = self.parameters.last().filter(|_| self.is_variadic);
        self.parameters.get(position).or(rest).map(|field| PropertyPath::key(&field.property))
    }

    /// The reply to a program. Any part of a result may be made from any argument, so with
    /// `is_secret` all of it is secret.
    pub fn reply(&self, result: Cty, is_secret: bool) -> PropertyMap {
        let (ty, object) = match &self.returns {
            Type::Object(_) => (self.returns.clone(), result),
            other => {
                let field = Field { property: RESULT.into(), ..Field::new(RESULT, other.clone()) };
                (Type::Object(Arc::new(Object { fields: vec![field] })), Cty::Object(vec![result]))
            }
        };
        let mut found = to_properties(&ty, &object, Marks::default());
        let missing = if object.is_unknown() { Value::Unknown } else { Value::Null };
        let entry = |field: &Field| {
            let value = found.remove(&field.property).unwrap_or_else(|| missing.clone());
            (field.property.clone(), value.secret_if(is_secret))
        };
        ty.fields().iter().map(entry).collect()
    }
}
