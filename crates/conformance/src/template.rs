//! Values with `${...}` in them.

use std::cell::RefCell;

use plumb_diag::{Diagnostic, Span};
use plumb_value::{PropertyPath, Segment, Value, json};
use plumb_yaml::{Node, View};

/// The words that start an interpolation of their own, and so cannot name a case.
pub(crate) const RESERVED: [&str; 4] = ["env", "secret", "run", "self"];

pub(crate) enum Template {
    Plain(Value),
    Text(Vec<Part>, Span),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

pub(crate) enum Part {
    Known(Value),
    Run,
    Output(Reference),
}

/// The ID or an output of a case, which is known by its position.
pub(crate) struct Reference {
    pub case: usize,
    pub path: PropertyPath,
    pub span: Span,
}

/// What a template may name.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    /// Collects the secret variables, which are masked even apart from the text that they are in.
    pub secrets: &'a RefCell<Vec<Value>>,
    pub earlier: &'a [String],
    pub has_self: bool,
}

/// What the names stand for during a run.
pub(crate) struct Bindings<'a> {
    pub run: &'a str,
    pub output: &'a (dyn Fn(&Reference) -> Option<Value> + Sync),
}

impl Template {
    pub fn parse(node: &Node, scope: Scope<'_>, faults: &mut Vec<Diagnostic>) -> Template {
        match node.view() {
            View::Sequence(items) => {
                Template::List(items.iter().map(|item| Self::parse(item, scope, faults)).collect())
            }
            View::Mapping(entries) => Template::Object(
                (entries.iter())
                    .map(|entry| {
                        (entry.name().to_owned(), Self::parse(&entry.value, scope, faults))
                    })
                    .collect(),
            ),
            View::Scalar(scalar) => match scalar.resolve() {
                Value::String(text) => Self::parse_text(&text, node.span(), scope, faults),
                other => Template::Plain(other),
            },
        }
    }

    pub fn parse_text(
        text: &str,
        span: &Span,
        scope: Scope<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> Template {
        let (mut parts, mut rest) = (Vec::new(), text);
        let literal = |text: &str| (!text.is_empty()).then(|| Part::Known(text.into()));
        while let Some((before, after)) = rest.split_once('$') {
            parts.extend(literal(before));
            let Some(inside) = after.strip_prefix('{') else {
                parts.extend(literal("$"));
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            let part = match inside.split_once('}') {
                Some((name, tail)) => {
                    rest = tail;
                    scope.resolve(name.trim(), span)
                }
                None => {
                    rest = "";
                    Err(Diagnostic::error("`${` is never closed").with_hint("write `$$` for a `$`"))
                }
            };
            parts.extend(part.map_err(|fault| faults.push(fault.at(span.clone()))).ok());
        }
        parts.extend(literal(rest));
        Template::Text(parts, span.clone())
    }

    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Template::Plain(_) => Vec::new(),
            Template::Text(parts, _) => (parts.iter())
                .filter_map(|part| if let Part::Output(found) = part { Some(found) } else { None })
                .collect(),
            Template::List(items) => items.iter().flat_map(Template::references).collect(),
            Template::Object(fields) => {
                fields.iter().flat_map(|(_, field)| field.references()).collect()
            }
        }
    }

    pub fn evaluate(&self, bindings: &Bindings<'_>) -> Result<Value, Diagnostic> {
        Ok(match self {
            Template::Plain(value) => value.clone(),
            Template::Text(parts, span) => {
                let values = parts.iter().map(|part| part.evaluate(bindings));
                join(values.collect::<Result<_, _>>()?).map_err(|fault| fault.at(span.clone()))?
            }
            Template::List(items) => Value::Array(
                items.iter().map(|item| item.evaluate(bindings)).collect::<Result<_, _>>()?,
            ),
            Template::Object(fields) => Value::Object(
                (fields.iter())
                    .map(|(key, field)| Ok((key.clone(), field.evaluate(bindings)?)))
                    .collect::<Result<_, Diagnostic>>()?,
            ),
        })
    }
}

/// A part that stands alone keeps its type.
fn join(mut values: Vec<Value>) -> Result<Value, Diagnostic> {
    if values.len() == 1 {
        return Ok(values.remove(0));
    }
    let text = values.iter().map(|value| match value.reveal() {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(json::to_revealed_text(value)),
        other => Err(Diagnostic::error(format!("{} cannot be part of a text", other.kind()))),
    });
    let text: String = text.collect::<Result<_, _>>()?;
    Ok(Value::from(text).secret_if(values.iter().any(Value::is_secret)))
}

impl Part {
    fn evaluate(&self, bindings: &Bindings<'_>) -> Result<Value, Diagnostic> {
        match self {
            Part::Known(value) => Ok(value.clone()),
            Part::Run => Ok(bindings.run.into()),
            Part::Output(reference) => (bindings.output)(reference).ok_or_else(|| {
                Diagnostic::error(format!("the provider gave no output `{}`", reference.path))
                    .at(reference.span.clone())
            }),
        }
    }
}

impl Scope<'_> {
    fn resolve(&self, name: &str, span: &Span) -> Result<Part, Diagnostic> {
        let (head, rest) = name.split_once('.').unwrap_or((name, ""));
        let case = match head {
            "run" if rest.is_empty() => return Ok(Part::Run),
            "env" | "secret" if !rest.is_empty() => {
                let value = (self.environment)(rest).ok_or_else(|| {
                    Diagnostic::error(format!("the environment variable `{rest}` is not set"))
                })?;
                let value = Value::from(value).secret_if(head == "secret");
                self.secrets.borrow_mut().extend(value.is_secret().then(|| value.clone()));
                return Ok(Part::Known(value));
            }
            "self" if self.has_self => self.earlier.len(),
            "self" => return Err(Diagnostic::error("only `importId` can use `self`")),
            _ => self.earlier.iter().position(|case| case == head).ok_or_else(|| {
                Diagnostic::error(format!("`{head}` is not an earlier case"))
                    .with_hint("write ${CASE.OUTPUT}, ${env.NAME}, ${secret.NAME} or ${run}")
                    .suggesting(head, self.earlier)
            })?,
        };
        let is_exact =
            |path: &PropertyPath| path.root_key().is_some() && !path.0.contains(&Segment::Any);
        let path = rest.parse().ok().filter(is_exact).ok_or_else(|| {
            Diagnostic::error(format!("`{name}` names no output"))
                .with_hint(format!("write it like ${{{head}.id}} or ${{{head}.ports[0].number}}"))
        })?;
        Ok(Part::Output(Reference { case, path, span: span.clone() }))
    }
}

#[cfg(test)]
mod tests {
    use plumb_diag::SourceFile;

    use super::*;

    fn evaluate(yaml: &str) -> Result<Value, Diagnostic> {
        let node = plumb_yaml::parse(&SourceFile::new("t.yaml", yaml)).expect("it is YAML");
        let environment = |name: &str| Some(format!("<{name}>"));
        let scope = Scope {
            environment: &environment,
            secrets: &RefCell::default(),
            earlier: &["a".into()],
            has_self: false,
        };
        let mut faults = Vec::new();
        let template = Template::parse(&node, scope, &mut faults);
        assert_eq!(faults, []);
        let outputs = [("port".into(), 80.into()), ("list".into(), Value::Array(vec![]))].into();
        template.evaluate(&Bindings { run: "r1", output: &|found| found.path.get(&outputs) })
    }

    #[test]
    fn interpolation_keeps_types_and_secrecy() {
        assert_eq!(evaluate("${a.port}"), Ok(80.into()));
        assert_eq!(evaluate("''"), Ok("".into()));
        assert_eq!(evaluate("$x $${run} ${run}:${a.port}$"), Ok("$x ${run} r1:80$".into()));
        assert_eq!(evaluate("${env.A}/${secret.B}"), Ok(Value::from("<A>/<B>").into_secret()));
    }

    #[test]
    fn an_output_that_is_missing_or_no_text_is_located() {
        let message = |yaml| evaluate(yaml).expect_err("it is refused").to_string();
        assert_eq!(message("k: ${a.b}"), "t.yaml:1:4: the provider gave no output `b`");
        assert_eq!(message("k: x${a.list}"), "t.yaml:1:4: a list cannot be part of a text");
    }
}
