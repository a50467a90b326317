//! Questions about schema types.

use std::borrow::Cow;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_schema::{ObjectType, PackageSchema, Type};

/// How far a comparison follows types that may be recursive.
const MAX_COMPARED_DEPTH: usize = 6;

/// The most names that a hint lists.
const MAX_LISTED: usize = 12;

pub(crate) type Package = Arc<dyn PackageSchema>;

/// A type, with the package that defines the names in it.
#[derive(Clone)]
pub(crate) struct Shape {
    pub value_type: Type,
    pub package: Option<Package>,
}

impl Shape {
    pub fn resolved(&self) -> Cow<'_, Type> {
        resolve(&self.value_type, self.package.as_ref())
    }

    pub fn describe(&self) -> String {
        describe(&self.value_type, self.package.as_ref())
    }

    /// Whether some value of this type could be given where `wanted` is declared.
    pub fn fits(&self, wanted: &Type, package: Option<&Package>) -> bool {
        let packages = (self.package.as_ref(), package);
        fits(&self.value_type, wanted, packages, MAX_COMPARED_DEPTH)
    }
}

/// The definition behind a name. One that the package cannot give accepts anything, and the
/// provider has the last word.
pub(crate) fn resolve<'a>(value_type: &'a Type, package: Option<&Package>) -> Cow<'a, Type> {
    let Type::Named(token) = value_type else { return Cow::Borrowed(value_type) };
    match package.and_then(|package| package.named_type(token).ok().flatten()) {
        None | Some(Type::Named(_)) => Cow::Owned(Type::Any),
        Some(definition) => Cow::Owned(definition),
    }
}

fn fits(
    given: &Type,
    wanted: &Type,
    packages: (Option<&Package>, Option<&Package>),
    depth: usize,
) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return true };
    let inner = |given: &Type, wanted: &Type| fits(given, wanted, packages, depth);
    match (&*resolve(given, packages.0), &*resolve(wanted, packages.1)) {
        (Type::Any, _) | (_, Type::Any) => true,
        (Type::Union(choices), wanted) => choices.iter().any(|given| inner(given, wanted)),
        (given, Type::Union(choices)) => choices.iter().any(|wanted| inner(given, wanted)),
        (Type::Enum { underlying, .. }, wanted) => inner(underlying, wanted),
        (given, Type::Enum { underlying, .. }) => inner(given, underlying),
        (Type::Array(given), Type::Array(wanted)) | (Type::Map(given), Type::Map(wanted)) => {
            inner(given, wanted)
        }
        (Type::Object(_) | Type::Map(_), Type::Object(_) | Type::Map(_))
        | (Type::Integer | Type::Number, Type::Integer | Type::Number | Type::String)
        | (Type::Bool, Type::Bool | Type::String)
        | (Type::Resource(_), Type::Resource(_) | Type::String)
        | (Type::String, Type::String)
        | (Type::Asset | Type::Archive, Type::Asset | Type::Archive) => true,
        _ => false,
    }
}

/// With its article: "a list of strings".
pub(crate) fn describe(value_type: &Type, package: Option<&Package>) -> String {
    let of = |element: &Type| match element {
        Type::String => " of strings",
        Type::Integer => " of integers",
        Type::Number => " of numbers",
        Type::Bool => " of booleans",
        _ => "",
    };
    match &*resolve(value_type, package) {
        Type::Any | Type::Named(_) => "any value".into(),
        Type::Bool => "a boolean".into(),
        Type::Integer => "an integer".into(),
        Type::Number => "a number".into(),
        Type::String => "a string".into(),
        Type::Asset => "an asset".into(),
        Type::Archive => "an archive".into(),
        Type::Array(element) => format!("a list{}", of(element)),
        Type::Map(element) => format!("a map{}", of(element)),
        Type::Object(_) => "an object".into(),
        Type::Enum { underlying, .. } => describe(underlying, None),
        Type::Resource(_) => "a resource".into(),
        Type::Union(choices) => {
            let mut names: Vec<String> =
                (choices.iter()).map(|choice| describe(&resolve(choice, package), None)).collect();
            names.dedup();
            names.join(" or ")
        }
    }
}

/// Our name for the property that Terraform calls `given`.
pub(crate) fn from_terraform_name<'a>(object: &'a ObjectType, given: &str) -> Option<&'a str> {
    let mut properties = object.properties.iter();
    let (name, _) = properties.find(|(_, found)| found.terraform_name.as_deref() == Some(given))?;
    Some(name)
}

/// Adds the most useful hint about a property that `object` lacks.
pub(crate) fn offer_property(problem: Diagnostic, given: &str, object: &ObjectType) -> Diagnostic {
    match from_terraform_name(object, given) {
        Some(name) => {
            problem.with_hint(format!("`{given}` is Terraform's spelling; write `{name}`"))
        }
        None => offer_name(problem, given, object.properties.keys()),
    }
}

/// Hints at the nearest of `names`, or else lists them.
pub(crate) fn offer_name<S: AsRef<str>>(
    problem: Diagnostic,
    given: &str,
    names: impl IntoIterator<Item = S> + Clone,
) -> Diagnostic {
    let problem = problem.suggesting(given, names.clone());
    match list_names(names) {
        Some(listed) if problem.hint.is_none() => {
            problem.with_hint(format!("choose from {listed}"))
        }
        _ => problem,
    }
}

/// "`a`, `b` and 3 more"; `None` if there are none.
pub(crate) fn list_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Option<String> {
    let mut names = names.into_iter();
    let listed: Vec<String> =
        names.by_ref().take(MAX_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.count() {
        _ if listed.is_empty() => None,
        0 => Some(listed.join(", ")),
        more => Some(format!("{} and {more} more", listed.join(", "))),
    }
}
