use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_yaml::{Entry, Node, Scalar, View};

use super::interpolation::{self, Accessor, Piece};
use super::{Mention, Parser, TokenUse, collect_spans};
use crate::datum::{Datum, Kind};

const ESCAPE_HINT: &str = "write `$${` for a plain `${`";

pub(crate) struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

pub(crate) enum ExprKind {
    Scalar(Kind),
    Reference(Reference),
    Interpolation(Box<[Part]>),
    List(Box<[Expr]>),
    Object(Box<[(Expr, Expr)]>),
    /// One argument, or two where the function takes a pair.
    Call(Builtin, Box<[Expr]>),
    Invoke(Box<Invoke>),
    /// The parser has reported why.
    Invalid,
}

pub(crate) struct Reference {
    /// Its place in the template's mentions.
    pub mention: usize,
    pub accessors: Box<[Accessor]>,
}

pub(crate) enum Part {
    Text(Box<str>),
    Reference(Reference),
}

#[derive(Default)]
pub(crate) struct Invoke {
    /// Its place in the template's token uses.
    pub function: usize,
    pub arguments: Option<Expr>,
    pub returned: Option<(String, Span)>,
    pub parent: Option<Expr>,
    pub provider: Option<Expr>,
    pub depends_on: Option<Expr>,
}

macro_rules! builtins {
    ($($variant:ident = $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Builtin { $($variant),* }

        impl Builtin {
            const ALL: &[Builtin] = &[$(Builtin::$variant),*];
            const NAMES: &[&str] = &[$($name,)* "fn::invoke"];

            pub fn name(self) -> &'static str {
                Builtin::NAMES[self as usize]
            }
        }
    };
}

builtins! {
    AssetArchive = "fn::assetArchive",
    FileArchive = "fn::fileArchive",
    FileAsset = "fn::fileAsset",
    FileBase64 = "fn::filebase64",
    FileBase64Sha256 = "fn::filebase64sha256",
    FromBase64 = "fn::fromBase64",
    Join = "fn::join",
    Length = "fn::length",
    ResourceName = "fn::pulumiResourceName",
    ResourceType = "fn::pulumiResourceType",
    ReadFile = "fn::readFile",
    RemoteArchive = "fn::remoteArchive",
    RemoteAsset = "fn::remoteAsset",
    Secret = "fn::secret",
    Select = "fn::select",
    Sha1 = "fn::sha1",
    SingleOrNone = "fn::singleOrNone",
    Split = "fn::split",
    StackReference = "fn::stackReference",
    StringAsset = "fn::stringAsset",
    ToBase64 = "fn::toBase64",
    ToJson = "fn::toJSON",
    Unsecret = "fn::unsecret",
}

impl Builtin {
    /// What the two items are, for a function that takes a pair.
    fn pair(self) -> Option<&'static str> {
        match self {
            Builtin::Join => Some("[delimiter, list]"),
            Builtin::Select => Some("[index, list]"),
            Builtin::Split => Some("[delimiter, string]"),
            Builtin::StackReference => Some("[stack, output]"),
            _ => None,
        }
    }
}

/// What follows `fn::` in a key.
pub(crate) fn function_name(key: &str) -> Option<&str> {
    key.split_at_checked(4).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("fn::")).map(|x| x.1)
}

fn scalar_kind(scalar: Scalar<'_>) -> Kind {
    match scalar.non_string().as_ref().map(Datum::from) {
        None => Kind::Text(scalar.text.into()),
        Some(datum) if datum.is_null() || !scalar.is_untyped() => datum.kind,
        Some(datum) => Kind::untyped(scalar.text, datum.kind),
    }
}

impl Expr {
    fn at(node: &Node, kind: ExprKind) -> Expr {
        Expr { span: node.span().clone(), kind }
    }

    /// A key as plain text.
    fn key(entry: &Entry, name: Arc<str>) -> Expr {
        Expr::at(&entry.key, ExprKind::Scalar(Kind::Text(name)))
    }

    /// Data in which neither `${…}` nor `fn::` has a meaning.
    pub(super) fn verbatim(node: &Node) -> Expr {
        let field =
            |entry: &Entry| (Expr::key(entry, entry.name().into()), Expr::verbatim(&entry.value));
        let kind = match node.view() {
            View::Scalar(scalar) => ExprKind::Scalar(scalar_kind(scalar)),
            View::Sequence(items) => ExprKind::List(items.iter().map(Expr::verbatim).collect()),
            View::Mapping(entries) => ExprKind::Object(entries.iter().map(field).collect()),
        };
        Expr::at(node, kind)
    }
}

impl Parser {
    pub(super) fn expr(&mut self, node: &Node) -> Expr {
        if node.tag().is_some_and(|tag| !tag.starts_with("!!") && tag != "!") {
            // Not named, since it may be a password that starts with `!`.
            let problem = Diagnostic::warning("this value's `!` tag is ignored")
                .with_hint("quote text that starts with `!`; a reference is written `${name}`");
            self.report(problem.at(node.span().clone()));
        }
        let kind = match node.view() {
            View::Scalar(scalar) if scalar.text.contains('$') => self.text(node, scalar.text),
            View::Scalar(scalar) => ExprKind::Scalar(scalar_kind(scalar)),
            View::Sequence(items) => {
                ExprKind::List(items.iter().map(|item| self.expr(item)).collect())
            }
            View::Mapping([entry]) if function_name(entry.name()).is_some() => self.call(entry),
            View::Mapping(entries) => self.object(entries),
        };
        Expr::at(node, kind)
    }

    fn text(&mut self, node: &Node, text: &str) -> ExprKind {
        let pieces = match interpolation::split(text) {
            Ok(pieces) => pieces,
            Err(cause) => {
                self.report(
                    Diagnostic::error(cause).at(node.span().clone()).with_hint(ESCAPE_HINT),
                );
                return ExprKind::Invalid;
            }
        };
        let embedded = pieces.len() > 1;
        let mut unsearched = Some(node.span().clone());
        let mut parts = Vec::with_capacity(pieces.len());
        for piece in pieces {
            parts.push(match piece {
                Piece::Text(text) => Part::Text(text.into()),
                Piece::Reference { written, root, accessors } => {
                    let span = locate(written, &mut unsearched).unwrap_or(node.span().clone());
                    let mention = self.mention(Mention { name: root.into(), span, embedded });
                    Part::Reference(Reference { mention, accessors: accessors.into() })
                }
            });
        }
        match parts.pop_if(|_| !embedded) {
            Some(Part::Text(text)) => ExprKind::Scalar(Kind::Text(text.into())),
            Some(Part::Reference(reference)) => ExprKind::Reference(reference),
            None => ExprKind::Interpolation(parts.into()),
        }
    }

    fn mention(&mut self, mention: Mention) -> usize {
        self.template.mentions.push(mention);
        self.template.mentions.len() - 1
    }

    fn object(&mut self, entries: &[Entry]) -> ExprKind {
        let mut fields = Vec::with_capacity(entries.len());
        for entry in entries {
            let name = entry.name();
            if Builtin::NAMES.iter().any(|builtin| builtin.eq_ignore_ascii_case(name)) {
                self.crowded_call(entry);
            }
            let key = match name.contains('$') {
                true => self.expr(&entry.key),
                false => Expr::key(entry, self.word(name)),
            };
            fields.push((key, self.expr(&entry.value)));
        }
        ExprKind::Object(fields.into())
    }

    /// Pulumi takes a function's name beside other keys for an ordinary key.
    fn crowded_call(&mut self, entry: &Entry) {
        let message =
            format!("`{}` is not called, because its object has other keys", entry.name());
        let mut problem = Diagnostic::warning(message);
        if entry.name().eq_ignore_ascii_case(Builtin::Secret.name()) {
            collect_spans(&entry.value, &mut self.secrets);
            problem.severity = plumb_diag::Severity::Error;
        }
        let hint = "a call is an object with one key; check the indentation of the others";
        self.report(problem.at(entry.key.span().clone()).with_hint(hint));
    }

    fn call(&mut self, entry: &Entry) -> ExprKind {
        let Some(name) = self.key(entry, Builtin::NAMES) else { return self.shorthand(entry) };
        let Some(&builtin) = Builtin::ALL.iter().find(|builtin| builtin.name() == name) else {
            return self.invoke(entry);
        };
        if builtin == Builtin::Secret {
            collect_spans(&entry.value, &mut self.secrets);
        }
        let arguments = match (builtin.pair(), entry.value.as_sequence()) {
            (None, _) => vec![self.expr(&entry.value)],
            (Some(_), Some([stack, output])) if builtin == Builtin::StackReference => {
                vec![self.referenced_stack(stack), self.expr(output)]
            }
            (Some(_), Some([first, second])) => vec![self.expr(first), self.expr(second)],
            (Some(pair), _) => {
                let problem = Diagnostic::error(format!("`{name}` takes a list of two items"))
                    .with_hint(format!("write `{name}: {pair}`"));
                self.report(problem.at(entry.value.span().clone()));
                return ExprKind::Invalid;
            }
        };
        ExprKind::Call(builtin, arguments.into())
    }

    /// A reference to the resource that the parser declares for a stack.
    fn referenced_stack(&mut self, node: &Node) -> Expr {
        let problem = Diagnostic::warning("`fn::stackReference` is deprecated")
            .with_hint("declare a resource of type `pulumi:pulumi:StackReference`");
        self.report(problem.at(node.span().clone()));
        let Some(stack) = self.fixed_text(node, "the stack of `fn::stackReference`") else {
            return Expr::at(node, ExprKind::Invalid);
        };
        let name = super::resource::hidden_name(&stack);
        self.referenced_stacks.entry(stack).or_insert_with(|| node.clone());
        let mention =
            self.mention(Mention { name: name.into(), span: node.span().clone(), embedded: false });
        let accessors = Box::new([Accessor::Key("outputs".into())]);
        Expr::at(node, ExprKind::Reference(Reference { mention, accessors }))
    }

    /// `fn::package:function: arguments`.
    fn shorthand(&mut self, entry: &Entry) -> ExprKind {
        let token = function_name(entry.name()).unwrap_or_default();
        if !token.contains(':') {
            let message = format!("there is no function `{}`, so this is an object", entry.name());
            let problem = Diagnostic::warning(message).suggesting(entry.name(), Builtin::NAMES);
            if plumb_diag::nearest(entry.name(), Builtin::NAMES) == Some(&Builtin::Secret.name()) {
                collect_spans(&entry.value, &mut self.secrets);
            }
            self.report(problem.at(entry.key.span().clone()));
            return self.object(std::slice::from_ref(entry));
        }
        let function = self.use_token(TokenUse::function(token, entry.key.span()));
        let arguments = Some(self.expr(&entry.value));
        ExprKind::Invoke(Box::new(Invoke { function, arguments, ..Invoke::default() }))
    }

    fn invoke(&mut self, call: &Entry) -> ExprKind {
        let entries = self.mapping(&call.value, "the argument of `fn::invoke`");
        let unknown = |key: &str| Diagnostic::warning(format!("`fn::invoke` ignores `{key}`"));
        let mut invoke = Invoke::default();
        let mut function = TokenUse::function("", call.key.span());
        let fields = self.record(entries, &["function", "arguments", "options", "return"], unknown);
        for (key, Entry { value, .. }) in &fields {
            match *key {
                "function" => {
                    function.token =
                        self.fixed_text(value, "`function`").unwrap_or_default().into();
                    function.span = value.span().clone();
                }
                "arguments" => invoke.arguments = Some(self.expr(value)),
                "options" => self.invoke_options(value, &mut invoke, &mut function),
                _ => {
                    let name = self.fixed_text(value, "`return`").filter(|name| !name.is_empty());
                    invoke.returned = name.map(|name| (name, value.span().clone()));
                }
            }
        }
        if function.token.is_empty() {
            let problem = Diagnostic::error("`fn::invoke` names no function")
                .with_hint("add one, such as `function: aws:getRegion`");
            self.report(problem.at(call.key.span().clone()));
            return ExprKind::Invalid;
        }
        function.has_provider = invoke.provider.is_some();
        invoke.function = self.use_token(function);
        ExprKind::Invoke(Box::new(invoke))
    }

    fn invoke_options(&mut self, node: &Node, invoke: &mut Invoke, function: &mut TokenUse) {
        const KEYS: &[&str] = &["dependsOn", "parent", "provider", "version", "pluginDownloadURL"];
        let entries = self.mapping(node, "`options`");
        let unknown = |key: &str| Diagnostic::warning(format!("an invoke has no option `{key}`"));
        for (key, Entry { value, .. }) in self.record(entries, KEYS, unknown) {
            match key {
                "dependsOn" => invoke.depends_on = Some(self.expr(value)),
                "parent" => invoke.parent = Some(self.expr(value)),
                "provider" => invoke.provider = Some(self.expr(value)),
                "version" => function.version = self.version(value),
                _ => {
                    function.download_url =
                        self.fixed_text(value, "`pluginDownloadURL`").map(Into::into)
                }
            }
        }
    }
}

impl TokenUse {
    pub(super) fn resource(token: &str, span: &Span) -> Self {
        let (token, span, version, download_url) = (token.into(), span.clone(), None, None);
        TokenUse { token, span, is_function: false, has_provider: false, version, download_url }
    }

    fn function(token: &str, span: &Span) -> Self {
        TokenUse { is_function: true, ..TokenUse::resource(token, span) }
    }
}

/// Finds `written` in what is left of a scalar's source. Escapes can hide it, which ends the search.
fn locate(written: &str, unsearched: &mut Option<Span>) -> Option<Span> {
    let rest = unsearched.take()?;
    let start = rest.range().start + rest.text().find(written)?;
    let end = start + written.len();
    *unsearched = Some(rest.file().span(end..rest.range().end));
    Some(rest.file().span(start..end))
}
