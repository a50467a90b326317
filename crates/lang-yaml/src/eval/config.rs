//! From a stack's config to the values that a program sees.

use plumb_diag::Diagnostic;
use plumb_schema::Type;
use plumb_value::{Number, Value};

use super::{Attempt, json};
use crate::datum::{Datum, Kind, parse_bool};
use crate::syntax::{ConfigDeclaration, Expr, ExprKind};
use crate::types::describe;

/// A config value that nothing gives a type. Where any type will do, Pulumi goes by the look of
/// the text; so do we, unless that would change the text, as it would for `007` and `1.10`.
pub(crate) fn undeclared_config(value: &Value) -> Datum {
    let mut datum = Datum::from(value);
    if let Kind::Text(text) = &datum.kind {
        let number = text.parse().ok().filter(|number: &Number| number.to_string() == **text);
        let meaning = (number.map(Kind::Number))
            .or_else(|| text.parse().ok().map(Kind::Bool))
            .or_else(|| json::read_structure(text));
        datum.kind = Kind::untyped(text, meaning.unwrap_or(Kind::Text(text.clone())));
    }
    datum
}

impl Attempt<'_> {
    pub(super) fn config(&mut self, declaration: &ConfigDeclaration) -> Datum {
        let (item, settings) = (self.item, &self.program.settings);
        let key = declaration.stack_key(&settings.project, item);
        let name = key.strip_prefix(&format!("{}:", settings.project)).unwrap_or(&key);
        let secret = declaration.secret == Some(true);
        let set_it = |how: &str| {
            let flag = if secret { " --secret" } else { "" };
            format!("run `plumb config set{flag} {name} <value>`{how}")
        };
        let (datum, what, span) = match (settings.config.get(&key), &declaration.default) {
            (Some(value), _) if value.is_secret() && declaration.secret == Some(false) => {
                let message = format!("config key `{name}` is a secret, but has `secret: false`");
                let hint = "remove `secret: false`; `fn::unsecret` reveals a value on purpose";
                return self.fail(Diagnostic::error(message).with_hint(hint), &item.span);
            }
            (Some(value), default) => (supplied(value, default.as_ref()), "value", &item.span),
            (None, Some(default)) => (self.eval(default), "default", &default.span),
            (None, None) => {
                let message =
                    format!("config key `{name}` is not set for stack `{}`", settings.stack);
                let problem =
                    Diagnostic::error(message).with_hint(set_it(", or give it a `default`"));
                self.fail(problem, &item.span);
                return Kind::unknown_of(declaration.declared_type.clone().unwrap_or(Type::Any))
                    .into();
            }
        };
        let datum = Datum { literal: false, ..datum.secret_if(secret) };
        let Some(declared) = &declaration.declared_type else { return datum };
        convert(&datum, declared).unwrap_or_else(|| {
            let wanted = describe(declared, None);
            let problem =
                Diagnostic::error(format!("the {what} of config key `{name}` is not {wanted}"));
            self.fail(problem.with_hint(set_it(", or change the `type`")), span)
        })
    }
}

/// A default that is a string says that the value is one too.
fn supplied(value: &Value, default: Option<&Expr>) -> Datum {
    let mut datum = undeclared_config(value);
    if let (Some(ExprKind::Scalar(Kind::Text(_))), Kind::Untyped(untyped)) =
        (default.map(|default| &default.kind), &datum.kind)
    {
        datum.kind = Kind::untyped(&untyped.text, Kind::Text(untyped.text.clone()));
    }
    datum
}

fn convert(datum: &Datum, declared: &Type) -> Option<Datum> {
    let number = || datum.as_number().or_else(|| datum.as_text()?.parse().ok());
    let structure = || match datum.meaning() {
        Kind::Text(text) => json::read_structure(text),
        other => Some(other.clone()),
    };
    let kind = match declared {
        _ if datum.is_unknown() => datum.kind.clone(),
        Type::String => Kind::Text(datum.as_text()?),
        Type::Number => Kind::Number(number()?),
        Type::Integer => Kind::Number(number().filter(Number::is_integer)?),
        Type::Bool => Kind::Bool(parse_bool(&datum.as_text()?)?),
        Type::Array(element) => {
            let Kind::List(group) = structure()? else { return None };
            Kind::list(
                group.parts.iter().map(|item| convert(item, element)).collect::<Option<_>>()?,
            )
        }
        Type::Map(_) => structure().filter(|kind| matches!(kind, Kind::Object(_)))?,
        _ => datum.kind.clone(),
    };
    Some(Datum { kind, ..datum.clone() })
}
