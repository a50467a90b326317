//! Checks rules against a package's schema.

use plumb_diag::{Diagnostic, Diagnostics, Span, nearest};
use plumb_drift::{Rule, RuleKind, Spanned, TypeRules};
use plumb_schema::{ObjectType, PackageSchema, Type};
use plumb_value::{PropertyPath, Segment, Value, json};

/// Named types and unions nest no deeper in any real schema; one that does is taken as free-form.
const DEEPEST_ALIAS: usize = 8;

/// Every type, path, gate, key and value that the schema cannot have.
pub fn check_rules(item: &TypeRules, schema: &dyn PackageSchema) -> Diagnostics {
    let Spanned { value: written, span } = &item.type_token;
    let find = |token: &str| schema.resource(token).ok().flatten();
    let resource = find(written)
        .or_else(|| find(schema.resource_tokens().iter().find(|token| item.names(token))?));
    let Some(resource) = resource else {
        let error = Diagnostic::error(format!(
            "the package `{}` has no resource type `{written}`",
            schema.name()
        ));
        return error
            .at(span.clone())
            .suggesting(written, spellings(schema.resource_tokens()))
            .into();
    };
    let checker =
        Checker { schema, root: Type::Object(ObjectType::clone(&resource.inputs).into()), written };
    item.rules.iter().flat_map(|rule| checker.rule(rule)).collect()
}

/// Each token, in full and as a YAML program may shorten it.
fn spellings(tokens: Vec<String>) -> impl Iterator<Item = String> {
    tokens.into_iter().flat_map(|token| {
        let short = match token.split(':').collect::<Vec<_>>()[..] {
            [package, module, name] => {
                let folder = module.split('/').next().unwrap_or(module);
                let bare = (folder == "index").then(|| format!("{package}:{name}"));
                bare.into_iter().chain([format!("{package}:{folder}:{name}")]).collect()
            }
            _ => Vec::new(),
        };
        short.into_iter().chain([token])
    })
}

struct Checker<'a> {
    schema: &'a dyn PackageSchema,
    root: Type,
    written: &'a str,
}

impl Checker<'_> {
    fn rule(&self, rule: &Rule) -> Vec<Diagnostic> {
        let Spanned { value: path, span } = &rule.path;
        let types = match self.follow(vec![self.root.clone()], &PropertyPath::default(), path, span)
        {
            Ok(types) => types,
            Err(error) => return vec![error],
        };
        match &rule.kind {
            RuleKind::IgnoreRemoteAdditions { when_set: Some(gate) } => {
                self.gate(types, path, gate).err().into_iter().collect()
            }
            RuleKind::KeyedList { key } => {
                self.key(types, &rule.path, key.as_ref()).err().into_iter().collect()
            }
            RuleKind::BackendDefault { values } => {
                let misfits =
                    values.iter().filter(|value| !types.iter().any(|ty| fits(&value.value, ty)));
                misfits.map(|value| misfit(value, &types, path)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn gate(
        &self,
        types: Vec<Type>,
        path: &PropertyPath,
        gate: &Spanned<PropertyPath>,
    ) -> Result<(), Diagnostic> {
        if gate.value.root_key().is_none() || gate.value.0.contains(&Segment::Any) {
            let error =
                Diagnostic::error("`when_set` must name one property of the matched object");
            return Err(error
                .at(gate.span.clone())
                .with_hint("write a path without `*`, such as `policyId`"));
        }
        self.follow(types, path, &gate.value, &gate.span).map(drop)
    }

    fn key(
        &self,
        types: Vec<Type>,
        list: &Spanned<PropertyPath>,
        key: Option<&Spanned<String>>,
    ) -> Result<(), Diagnostic> {
        if !types.iter().any(|ty| matches!(ty, Type::Array(_) | Type::Any)) {
            let error = Diagnostic::error(format!("{} is not a list", self.name(&list.value)));
            return Err(error
                .at(list.span.clone())
                .with_hint("`keyed_lists` takes the path of the list itself"));
        }
        let Some(key) = key else { return Ok(()) };
        let inside = PropertyPath(vec![Segment::Any, Segment::Key(key.value.clone())]);
        let found = self.follow(types, &list.value, &inside, &key.span)?;
        if found.iter().all(|ty| matches!(ty, Type::Array(_) | Type::Map(_) | Type::Object(_))) {
            let error = Diagnostic::error(format!(
                "`{}` cannot be a key: it is not a string, a number or a boolean",
                key.value
            ));
            return Err(error.at(key.span.clone()));
        }
        Ok(())
    }

    /// The types that `path` can have, starting from those at `start`.
    fn follow(
        &self,
        mut types: Vec<Type>,
        start: &PropertyPath,
        path: &PropertyPath,
        span: &Span,
    ) -> Result<Vec<Type>, Diagnostic> {
        let mut walked = start.clone();
        for segment in &path.0 {
            let mut next = Vec::new();
            for child in types.iter().flat_map(|ty| children(ty, segment)) {
                self.resolve(child, DEEPEST_ALIAS, &mut next);
            }
            if next.is_empty() {
                return Err(self.dead_end(&types, &walked, segment).at(span.clone()));
            }
            walked.0.push(segment.clone());
            types = next;
        }
        Ok(types)
    }

    fn resolve(&self, ty: &Type, depth: usize, found: &mut Vec<Type>) {
        match ty {
            Type::Named(token) if depth > 0 => {
                let named = self.schema.named_type(token).ok().flatten();
                self.resolve(&named.unwrap_or(Type::Any), depth - 1, found);
            }
            Type::Union(members) if depth > 0 => {
                members.iter().for_each(|member| self.resolve(member, depth - 1, found))
            }
            Type::Named(_) | Type::Union(_) => found.push(Type::Any),
            _ if found.contains(ty) => {}
            _ => found.push(ty.clone()),
        }
    }

    fn dead_end(&self, types: &[Type], walked: &PropertyPath, segment: &Segment) -> Diagnostic {
        let owner = self.name(walked);
        let Segment::Key(key) = segment else {
            return Diagnostic::error(format!("{owner} has no elements"));
        };
        let error = Diagnostic::error(format!("{owner} has no input `{key}`"));
        let names = types.iter().flat_map(|ty| match ty {
            Type::Object(object) => object.properties.keys().map(String::as_str).collect(),
            _ => Vec::new(),
        });
        let names: Vec<&str> = names.collect();
        match nearest(key, &names) {
            Some(name) => error.with_hint(format!("did you mean `{name}`?")),
            None if types.iter().any(|ty| matches!(ty, Type::Array(_))) => {
                error.with_hint(format!(
                    "it is a list; did you mean `{}`?",
                    walked.join(Segment::Any).join(segment.clone())
                ))
            }
            None if names.is_empty() => error.with_hint("it is a single value"),
            None => error.with_hint(format!("it has `{}`", names.join("`, `"))),
        }
    }

    fn name(&self, path: &PropertyPath) -> String {
        match path.0.is_empty() {
            true => format!("`{}`", self.written),
            false => format!("`{path}` of `{}`", self.written),
        }
    }
}

fn children<'a>(ty: &'a Type, segment: &Segment) -> Vec<&'a Type> {
    match (ty, segment) {
        (Type::Any, _) => vec![ty],
        (Type::Array(item), Segment::Any | Segment::Index(_))
        | (Type::Map(item), Segment::Any | Segment::Key(_)) => vec![item],
        (Type::Object(object), Segment::Key(key)) => {
            object.properties.get(key).map(|field| &field.value_type).into_iter().collect()
        }
        (Type::Object(object), Segment::Any) => {
            object.properties.values().map(|field| &field.value_type).collect()
        }
        _ => Vec::new(),
    }
}

fn fits(value: &Value, ty: &Type) -> bool {
    match (value, ty) {
        (_, Type::Enum { values, .. }) => values.contains(value),
        (Value::Number(number), Type::Integer) => number.is_integer(),
        (_, Type::Any)
        | (Value::Bool(_), Type::Bool)
        | (Value::Number(_), Type::Number)
        | (Value::String(_), Type::String)
        | (Value::Array(_), Type::Array(_))
        | (Value::Object(_), Type::Map(_) | Type::Object(_)) => true,
        _ => false,
    }
}

fn misfit(
    Spanned { value, span }: &Spanned<Value>,
    types: &[Type],
    path: &PropertyPath,
) -> Diagnostic {
    let error = Diagnostic::error(format!("`{path}` cannot be {}", json::to_revealed_text(value)))
        .at(span.clone());
    let hint = match types.first() {
        Some(Type::Enum { values, .. }) => {
            let all: Vec<String> = values.iter().map(json::to_revealed_text).collect();
            let error = error.with_hint(format!("it is one of {}", all.join(", ")));
            return error.suggesting(
                value.as_str().unwrap_or_default(),
                values.iter().filter_map(Value::as_str),
            );
        }
        Some(Type::String) => "it is a string, so put the value in quotes",
        Some(Type::Bool) => "it is `true` or `false`",
        Some(Type::Integer) => "it is a whole number",
        Some(Type::Number) => "it is a number",
        Some(Type::Array(_)) => "it is a list",
        _ => "it is an object",
    };
    error.with_hint(hint)
}
