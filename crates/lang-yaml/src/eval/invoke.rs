//! `fn::invoke`.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_model::{Invocation, Request};
use plumb_schema::Type;
use plumb_value::{PropertyMap, Value};

use super::export::{Exporter, Place};
use super::resource::locate_properties;
use super::{Answer, Attempt, Question};
use crate::datum::{Datum, Kind, Sources};
use crate::packages::{Function, Member, short_form};
use crate::syntax::Invoke;
use crate::types::{Shape, offer_property, resolve};

impl Attempt<'_> {
    pub(super) fn invoke(&mut self, invoke: &Invoke) -> Datum {
        let binding = &self.program.bindings[invoke.function];
        let span = &self.program.template.token_uses[invoke.function].span;
        let function = match &binding.member {
            Some(Member::Function(function)) => Some(function),
            _ => None,
        };
        let open_questions = self.questions.len();
        let arguments = invoke.arguments.as_ref().map(|expr| self.eval(expr)).unwrap_or_default();
        let mut inputs = arguments.summary();

        let parent = self.one_resource(&invoke.parent, "`parent`");
        let mut providers =
            parent.as_ref().map(|parent| parent.providers.clone()).unwrap_or_default();
        let package = function.and_then(|function| function.schema.token.split(':').next());
        self.add_own_provider(&mut providers, &invoke.provider, binding, package);
        let mut sources = vec![inputs.sources.clone()];
        for (handle, _) in self.many_resources(&invoke.depends_on, "`dependsOn`") {
            // What it is to read may not exist until this resource does.
            inputs.unknown |= handle.stored_id() == Some(Value::Unknown);
            sources.push(Sources::one(&handle.registered.urn));
        }
        inputs.sources = Sources::union(&sources);

        let Some(function) = function else {
            arguments.walk(&mut |part| self.secrets.extend(part.span.clone()));
            return Datum::unknown().computed_from(&inputs);
        };
        let arguments = self.arguments(&arguments, function, span);
        if self.checking {
            return self.result_type(invoke, function).computed_from(&inputs);
        }
        inputs.unknown |= arguments.values().any(Value::contains_unknowns);
        // An option that is still to be answered may change the call.
        let is_settled = self.questions.len() == open_questions && !self.problems.has_errors();
        let request = || {
            let mut invocation = Invocation {
                token: function.schema.token.clone(),
                arguments,
                provider: package.and_then(|package| providers.get(package)).cloned(),
                parent: parent.map(|parent| parent.registered.urn.clone()),
                package: binding.chosen_plugin(),
                ..Invocation::default()
            };
            invocation.source.declaration = Some(span.clone());
            if let Some(expr) = &invoke.arguments {
                locate_properties(expr, &mut Vec::new(), &mut invocation.source.properties);
            }
            Some(Request::Invoke(Box::new(invocation)))
        };
        let answer = match is_settled && !inputs.unknown {
            true => self.ask(Question::Invoke(invoke.function), request),
            false => None,
        };
        let result = match answer {
            Some(Answer::Invoked(Some(reply))) => result(reply, invoke, function),
            _ => Datum::unknown(),
        };
        result.computed_from(&inputs)
    }

    fn arguments(&mut self, arguments: &Datum, function: &Function, span: &Span) -> PropertyMap {
        let schema = &function.schema;
        let owner = || format!("`{}`", short_form(&schema.token));
        if let Some(reason) = schema.deprecation.as_ref().filter(|_| self.checking) {
            self.warn(format!("{} is deprecated", owner()), reason.trim(), span);
        }
        let Some(fields) = self.fields(arguments, &schema.inputs, "the arguments of a function")
        else {
            return PropertyMap::new();
        };
        let mut exporter = Exporter::new(self, &owner, Some(&function.package));
        exporter.for_function = true;
        let place = Place { secret: arguments.secret, ..Place::at(span) };
        let arguments = exporter.properties(&fields, &schema.inputs, place, |_, _, _, _| {});
        exporter.report_to(self);
        arguments
    }

    fn result_type(&mut self, invoke: &Invoke, function: &Function) -> Datum {
        let returns = resolve(&function.schema.returns, Some(&function.package));
        let name = short_form(&function.schema.token);
        let value_type = match (&invoke.returned, &*returns) {
            (None, _) => returns.into_owned(),
            (Some((key, span)), Type::Object(object)) => match object.properties.get(key) {
                Some(property) => property.value_type.clone(),
                None => {
                    let problem = Diagnostic::error(format!("`{name}` returns no `{key}`"));
                    return self.fail(offer_property(problem, key, object), span);
                }
            },
            (Some((_, span)), _) => {
                let problem = Diagnostic::error(format!("`{name}` returns a single value"));
                return self.fail(problem.with_hint("remove `return`"), span);
            }
        };
        Kind::Unknown(Some(Arc::new(Shape { value_type, package: Some(function.package.clone()) })))
            .into()
    }
}

/// As in Pulumi, one secret in the reply makes all of it secret.
fn result(reply: &PropertyMap, invoke: &Invoke, function: &Function) -> Datum {
    let mut secret = reply.values().any(Value::contains_secrets);
    let returns = resolve(&function.schema.returns, Some(&function.package));
    let Type::Object(object) = &*returns else {
        return reply.values().next().map(Datum::from).unwrap_or_default().secret_if(secret);
    };
    secret |= (reply.iter().filter(|(_, value)| !value.is_null()))
        .any(|(name, _)| object.properties.get(name).is_some_and(|property| property.secret));
    let datum = match &invoke.returned {
        Some((name, _)) => reply.get(name).map(Datum::from).unwrap_or_default(),
        None => Datum::record(reply.iter().map(|(name, value)| (name.as_str(), value.into()))),
    };
    datum.secret_if(secret)
}
