//! What a project or a provider says about differences that are no reason to update.

use std::sync::Arc;

use plumb_diag::Span;
use plumb_value::{PropertyPath, Value};

/// All the rules of one project or one provider. Cloning it is cheap.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RuleSet {
    pub types: Arc<[TypeRules]>,
    /// Plans take the provider's word for every field, and no field gets a reason.
    pub disabled: bool,
}

/// One item of `plumb.drift`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeRules {
    pub type_token: Spanned<String>,
    /// A glob on the resource's name.
    pub name: Option<String>,
    /// Whether the provider's rules hold as well.
    pub inherit: bool,
    /// Whether what the last apply returned may explain a difference.
    pub learn: bool,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rule {
    /// It covers everything beneath it, but for a keyed list.
    pub path: Spanned<PropertyPath>,
    pub kind: RuleKind,
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RuleKind {
    /// With a gate, only where the program sets that path of the matched object.
    IgnoreRemoteAdditions {
        when_set: Option<Spanned<PropertyPath>>,
    },
    IgnoreRemoteChanges,
    /// With no values, any value is a default.
    BackendDefault {
        values: Vec<Spanned<Value>>,
    },
    /// Order does not count. Without a key, elements are matched by their content.
    KeyedList {
        key: Option<Spanned<String>>,
    },
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl RuleSet {
    pub fn new(types: Vec<TypeRules>) -> Self {
        RuleSet { types: types.into(), disabled: false }
    }

    /// The items that hold for one resource.
    pub fn matching<'a>(
        &'a self,
        type_token: &str,
        name: &str,
    ) -> impl Iterator<Item = &'a TypeRules> {
        self.types.iter().filter(move |item| {
            item.names(type_token)
                && item.name.as_deref().is_none_or(|glob| matches_glob(glob, name))
        })
    }
}

impl TypeRules {
    pub fn package(&self) -> &str {
        self.type_token.value.split(':').next().unwrap_or_default()
    }

    /// As in a YAML program, `random:Id` and `random:index:Id` both name `random:index/id:Id`.
    pub fn names(&self, type_token: &str) -> bool {
        names_type(&self.type_token.value, type_token)
    }
}

fn names_type(written: &str, token: &str) -> bool {
    fn parts(token: &str) -> Option<(&str, &str, &str)> {
        let (package, rest) = token.split_once(':')?;
        let (module, name) = rest.split_once(':').unwrap_or(("index", rest));
        Some((package, module, name))
    }
    let (Some(short), Some((package, module, name))) = (parts(written), parts(token)) else {
        return false;
    };
    let folder = module.rsplit_once('/').filter(|(_, file)| file.eq_ignore_ascii_case(name));
    (short.0, short.2) == (package, name)
        && (short.1 == module || folder.is_some_and(|(folder, _)| folder == short.1))
}

/// `*` stands for any text.
fn matches_glob(glob: &str, name: &str) -> bool {
    let Some((start, rest)) = glob.split_once('*') else { return glob == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let find = |text: &'_ str, piece: &str| text.find(piece).map(|at| at + piece.len());
    inside
        .and_then(|inside| {
            middle.split('*').try_fold(inside, |text, piece| Some(&text[find(text, piece)?..]))
        })
        .is_some()
}
