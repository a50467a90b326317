//! Turns a datum into the value that leaves the program. This is where a declared type decides
//! what a scalar is, and where the check holds inputs against their schema.

use plumb_diag::{Diagnostic, Severity, Span};
use plumb_schema::{ObjectType, Property, Type};
use plumb_value::{MASK, OutputValue, PropertyMap, PropertyPath, Segment, Urn, Value};

use super::Attempt;
use crate::datum::{Datum, Fields, Handle, Kind};
use crate::types::{self, Package, describe, list_names, offer_property, resolve};

/// How many choices of unions one value may try, since nested unions multiply.
const MAX_TRIALS: usize = 10_000;

pub(super) struct Exporter<'a> {
    /// What is being given a value, for messages: "`bucket`".
    owner: &'a dyn Fn() -> String,
    package: Option<&'a Package>,
    /// Whether to report what does not fit. A run leaves that to the provider, as Pulumi does.
    checking: bool,
    /// Pulumi does not check the arguments of a function, so working programs take liberties.
    pub for_function: bool,
    /// A remote component learns what each part of its inputs depends on.
    pub for_component: bool,
    /// Whether the top-level properties that the schema requires must be there.
    pub complete: bool,
    path: Vec<Segment>,
    trials: usize,
    /// The resources that the value refers to.
    pub references: Vec<Urn>,
    problems: Vec<Diagnostic>,
    secrets: Vec<Span>,
}

/// What holds where a datum lies.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub span: &'a Span,
    /// Inside a secret, whose text and keys no message may quote.
    pub secret: bool,
    /// Inside a value that Pulumi would hold as one output.
    pub derived: bool,
}

impl<'a> Place<'a> {
    pub fn at(span: &'a Span) -> Self {
        Place { span, secret: false, derived: false }
    }
}

/// Where a part is written, or for a part of a config value or an output, where the whole is.
pub(super) fn narrowed<'a>(outer: &'a Span, part: &'a Datum) -> &'a Span {
    part.span.as_ref().unwrap_or(outer)
}

/// Pulumi leaves out a key whose value is null, unless that null is an output.
pub(super) fn is_absent(datum: &Datum) -> bool {
    datum.is_null() && datum.sources.is_empty() && !datum.secret
}

pub(super) fn mismatch(what: &str, wanted: &str, datum: &Datum) -> Diagnostic {
    let problem =
        Diagnostic::error(format!("{what} must be {wanted}, not {}", datum.kind.describe()));
    let quoted = match &datum.kind {
        Kind::Text(text) if datum.literal => text,
        Kind::Resource(_) if !wanted.contains("resource") && !wanted.starts_with("a list") => {
            return problem.with_hint("name one of its outputs, such as `id`");
        }
        Kind::List(_) | Kind::Object(_) if wanted == "a string" => {
            return problem.with_hint("make it text with `fn::toJSON` or `fn::join`");
        }
        _ => "",
    };
    let hint = match wanted {
        "an integer" | "a number" if quoted.parse::<f64>().is_ok() => "remove the quotes",
        "a boolean" => "write `true` or `false`, without quotes",
        "an asset" => "use `fn::fileAsset`, `fn::stringAsset` or `fn::remoteAsset`",
        "an archive" => "use `fn::fileArchive`, `fn::assetArchive` or `fn::remoteArchive`",
        "a resource" if !quoted.is_empty() => "refer to it as `${name}`",
        "a resource" => "refer to the resource itself, as `${name}`, not to an output",
        _ if wanted.starts_with("a list") => "put it in square brackets",
        "an object" if matches!(datum.kind, Kind::List(_)) => "write the object without a list",
        _ => return problem.with_hint(format!("write {wanted} here")),
    };
    problem.with_hint(hint)
}

impl Attempt<'_> {
    /// A value for which no type is declared.
    pub(super) fn export_any(&mut self, datum: &Datum, span: &Span) -> Value {
        let mut exporter = Exporter::new(self, &String::new, None);
        let value = exporter.export(datum, &Type::Any, Place::at(span));
        exporter.report_to(self);
        value
    }
}

impl<'a> Exporter<'a> {
    pub fn new(
        attempt: &Attempt<'_>,
        owner: &'a dyn Fn() -> String,
        package: Option<&'a Package>,
    ) -> Self {
        Exporter {
            owner,
            package,
            checking: attempt.checking,
            for_function: false,
            for_component: false,
            complete: true,
            path: Vec::new(),
            trials: 0,
            references: Vec::new(),
            problems: Vec::new(),
            secrets: Vec::new(),
        }
    }

    pub fn report_to(self, attempt: &mut Attempt<'_>) {
        attempt.problems.extend(self.problems);
        attempt.secrets.extend(self.secrets);
    }

    fn subject(&self) -> String {
        match &self.path[..] {
            [] => (self.owner)(),
            path => format!("`{}` of {}", PropertyPath(path.to_vec()), (self.owner)()),
        }
    }

    fn complain(&mut self, problem: impl FnOnce(&Self) -> Diagnostic, span: &Span) {
        if self.checking {
            self.problems.push(problem(self).at(span.clone()));
        }
    }

    pub fn export(&mut self, datum: &Datum, wanted: &Type, outer: Place<'_>) -> Value {
        let place = Place {
            span: narrowed(outer.span, datum),
            secret: outer.secret || datum.secret,
            derived: outer.derived || datum.secret || !datum.sources.is_empty(),
        };
        if let Some(refusal) = datum.refusal() {
            self.problems.push(Diagnostic::error(refusal).at(place.span.clone()));
            return Value::Unknown;
        }
        let wanted = resolve(wanted, self.package);
        let value = self.convert(datum, &wanted, place).unwrap_or_else(|| {
            self.complain(|this| this.misfit(datum, &wanted), place.span);
            self.natural(datum, place)
        });
        let value = value.secret_if(datum.secret);
        if self.for_component && !outer.derived && place.derived {
            let dependencies = datum.summary().sources.urns().to_vec();
            if !dependencies.is_empty() {
                return Value::Output(Box::new(OutputValue { value, dependencies }));
            }
        }
        value
    }

    fn misfit(&self, datum: &Datum, wanted: &Type) -> Diagnostic {
        let mut problem = mismatch(&self.subject(), &describe(wanted, self.package), datum);
        // Pulumi passes the inside of a config value on unchecked, and providers convert much.
        if datum.span.is_none() {
            problem.severity = Severity::Warning;
        }
        problem
    }

    /// `None` if the datum is not of the wanted kind.
    fn convert(&mut self, datum: &Datum, wanted: &Type, place: Place<'_>) -> Option<Value> {
        let lenient_text = || datum.as_text().filter(|_| self.for_function || datum.span.is_none());
        match (datum.meaning(), wanted) {
            (Kind::Null, _) | (_, Type::Any) => Some(self.natural(datum, place)),
            (Kind::Unknown(shape), _) => {
                let fits = shape.as_ref().is_none_or(|shape| shape.fits(wanted, self.package));
                (fits || self.for_function).then_some(Value::Unknown)
            }
            (_, Type::Union(choices)) => self.choose(datum, choices, place),
            (_, Type::Enum { underlying, values }) => {
                let value = self.convert(datum, underlying, place)?;
                if !values.contains(&value) {
                    self.complain(|this| this.not_a_member(datum, values, place), place.span);
                }
                Some(value)
            }
            (Kind::Resource(handle), Type::String) => Some(self.identify(handle)),
            (Kind::Resource(_), Type::Resource(_)) => Some(self.natural(datum, place)),
            (Kind::Opaque(value), _) => match (&**value, wanted) {
                (Value::Bytes(_) | Value::Resource(_), Type::String)
                | (Value::Resource(_), Type::Resource(_))
                | (Value::Asset(_), Type::Asset)
                | (Value::Archive(_), Type::Asset | Type::Archive) => Some(Value::clone(value)),
                _ => None,
            },
            (_, Type::String) => datum.as_text().map(|text| Value::from(&*text)),
            (_, Type::Bool) => {
                datum.as_bool().or_else(|| lenient_text()?.parse().ok()).map(Value::Bool)
            }
            (_, Type::Number | Type::Integer) => (datum.as_number())
                .or_else(|| lenient_text()?.parse().ok())
                .filter(|number| *wanted == Type::Number || number.is_integer())
                .map(Value::Number),
            (Kind::List(group), Type::Array(element)) => {
                Some(self.items(&group.parts, element, place))
            }
            (Kind::Object(group), Type::Map(element)) => {
                Some(self.map(&group.parts, element, place))
            }
            (Kind::Object(group), Type::Object(object)) => {
                Some(self.properties(&group.parts, object, place, |_, _, _, _| {}).into())
            }
            _ => None,
        }
    }

    fn natural(&mut self, datum: &Datum, place: Place<'_>) -> Value {
        match datum.meaning() {
            Kind::Null | Kind::Untyped(_) => Value::Null,
            Kind::Bool(flag) => Value::Bool(*flag),
            Kind::Number(number) => Value::Number(number.clone()),
            Kind::Text(text) => Value::from(&**text),
            Kind::List(group) => self.items(&group.parts, &Type::Any, place),
            Kind::Object(group) => self.map(&group.parts, &Type::Any, place),
            Kind::Unknown(_) => Value::Unknown,
            Kind::Resource(handle) => {
                self.references.push(handle.registered.urn.clone());
                handle.reference().into()
            }
            Kind::Opaque(value) => Value::clone(value),
        }
    }

    /// A resource as a string: its ID, or a component's URN.
    fn identify(&mut self, handle: &Handle) -> Value {
        self.references.push(handle.registered.urn.clone());
        handle.id().unwrap_or_else(|| handle.registered.urn.as_str().into())
    }

    fn not_a_member(&self, datum: &Datum, values: &[Value], place: Place<'_>) -> Diagnostic {
        // An enum may be out of date, and Pulumi lets through what the program does not spell out.
        let severity = if datum.literal { Severity::Error } else { Severity::Warning };
        let names: Vec<_> =
            values.iter().filter_map(|value| Datum::from(value).as_text()).collect();
        let listed = list_names(&names).unwrap_or_default();
        let problem =
            Diagnostic::new(severity, format!("{} must be one of {listed}", self.subject()));
        match datum.as_text().filter(|_| !place.secret) {
            Some(given) => problem.suggesting(&given, &names),
            None => problem,
        }
    }

    /// The first choice that fits without complaint, or else the one with the fewest. A scalar
    /// stays what it looks like if it can, so that `80` is a number to "string or integer".
    fn choose(&mut self, datum: &Datum, choices: &[Type], place: Place<'_>) -> Option<Value> {
        let mut choices: Vec<_> =
            choices.iter().map(|choice| resolve(choice, self.package)).collect();
        let is_text = matches!(datum.meaning(), Kind::Text(_));
        choices.sort_by_key(|choice| match &**choice {
            Type::Enum { underlying, .. } => (**underlying == Type::String) != is_text,
            other => (*other == Type::String) != is_text,
        });
        let earlier = std::mem::take(&mut self.problems);
        let checking = std::mem::replace(&mut self.checking, true);
        let mut best: Option<(Value, Vec<Diagnostic>)> = None;
        for choice in &choices {
            let value = self.convert(datum, choice, place);
            let problems = std::mem::take(&mut self.problems);
            if let Some(value) = value
                && best.as_ref().is_none_or(|(_, fewest)| problems.len() < fewest.len())
            {
                best = Some((value, problems));
            }
            if let Some((_, problems)) = &best {
                self.trials += problems.len().min(1);
                if problems.is_empty() || self.trials > MAX_TRIALS {
                    break;
                }
            }
        }
        (self.problems, self.checking) = (earlier, checking);
        let (value, problems) = best?;
        if checking {
            self.problems.extend(problems);
        } else {
            datum.walk(&mut |part| {
                let refusal = part.refusal().map(Diagnostic::error);
                self.problems.extend(refusal.map(|problem| problem.at(place.span.clone())));
            });
        }
        Some(value)
    }

    fn part(&mut self, segment: Segment, datum: &Datum, wanted: &Type, place: Place<'_>) -> Value {
        self.path.push(segment);
        let value = self.export(datum, wanted, place);
        self.path.pop();
        value
    }

    fn items(&mut self, items: &[Datum], element: &Type, place: Place<'_>) -> Value {
        let export = |(index, item)| self.part(Segment::Index(index), item, element, place);
        Value::Array(items.iter().enumerate().map(export).collect())
    }

    fn map(&mut self, fields: &Fields, element: &Type, place: Place<'_>) -> Value {
        let mut map = PropertyMap::new();
        for (key, field) in fields.iter().filter(|(_, field)| !is_left_out(&field.value, place)) {
            let segment = if place.secret { Segment::Any } else { Segment::Key(key.to_string()) };
            map.insert(key.to_string(), self.part(segment, &field.value, element, place));
        }
        Value::Object(map)
    }

    /// `after_each` gets a property's name, datum and value, and the resources that it refers to.
    pub fn properties(
        &mut self,
        fields: &Fields,
        object: &ObjectType,
        place: Place<'_>,
        mut after_each: impl FnMut(&str, &Datum, &mut Value, &[Urn]),
    ) -> PropertyMap {
        let mut map = PropertyMap::new();
        let mut misspelt = Vec::new();
        for (key, field) in fields {
            let key_span = field.key_span.as_ref().unwrap_or(place.span);
            let property = object.properties.get(&**key);
            let secret = place.secret || property.is_some_and(|property| property.secret);
            if self.checking {
                let intended = property.is_none().then(|| intended(key, object)).flatten();
                let declared = property.or(intended.map(|name| &object.properties[name]));
                if declared.is_some_and(|property| property.secret) {
                    field.value.walk(&mut |part| self.secrets.extend(part.span.clone()));
                }
                misspelt.extend(intended);
                self.vet_key(
                    key,
                    property,
                    object,
                    field.key_span.is_some(),
                    Place { span: key_span, ..place },
                );
            }
            if is_left_out(&field.value, place) {
                continue;
            }
            let wanted = property.map_or(&Type::Any, |property| &property.value_type);
            let (segment, first) = (Segment::Key(key.to_string()), self.references.len());
            let mut value = self.part(segment, &field.value, wanted, Place { secret, ..place });
            after_each(key, &field.value, &mut value, &self.references[first..]);
            map.insert(key.to_string(), value);
        }
        if self.checking && (self.complete || !self.path.is_empty()) {
            self.require(
                object,
                |name| fields.contains_key(name) || misspelt.contains(&name),
                place,
            );
        }
        map
    }

    fn vet_key(
        &mut self,
        key: &str,
        property: Option<&Property>,
        object: &ObjectType,
        written: bool,
        place: Place<'_>,
    ) {
        let problem = match property {
            Some(Property { deprecation: Some(reason), .. }) => {
                Diagnostic::warning(format!("`{key}` of {} is deprecated", self.subject()))
                    .with_hint(reason.trim())
            }
            Some(_) => return,
            None => {
                let is_error = (written && !self.for_function)
                    || types::from_terraform_name(object, key).is_some();
                let severity = if is_error { Severity::Error } else { Severity::Warning };
                let noun =
                    if self.for_function && self.path.is_empty() { "argument" } else { "property" };
                let hidden = place.secret && intended(key, object).is_none();
                let name = if hidden { MASK.to_owned() } else { format!("`{key}`") };
                let message = format!("{} has no {noun} {name}", self.subject());
                offer_property(Diagnostic::new(severity, message), key, object)
            }
        };
        self.problems.push(problem.at(place.span.clone()));
    }

    fn require(&mut self, object: &ObjectType, is_given: impl Fn(&str) -> bool, place: Place<'_>) {
        for (name, property) in &object.properties {
            let is_supplied = property.default.is_some()
                || property.constant.is_some()
                || !property.default_from_environment.is_empty();
            if property.required && !is_supplied && !is_given(name) {
                let kind = describe(&property.value_type, self.package);
                let message =
                    format!("{} is missing the required property `{name}`", self.subject());
                let problem = Diagnostic::error(message).with_hint(format!("add `{name}`, {kind}"));
                self.problems.push(problem.at(place.span.clone()));
            }
        }
    }
}

fn is_left_out(datum: &Datum, place: Place<'_>) -> bool {
    is_absent(datum) || (place.derived && datum.is_null())
}

/// The property that an unknown key was probably meant to be.
fn intended<'a>(key: &str, object: &'a ObjectType) -> Option<&'a str> {
    types::from_terraform_name(object, key)
        .or_else(|| plumb_diag::nearest(key, object.properties.keys().map(String::as_str)))
}
