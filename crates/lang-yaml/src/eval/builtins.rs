//! The `fn::` functions, but for `fn::invoke`.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::Engine;
use base64::alphabet::STANDARD as ALPHABET;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use plumb_diag::{Diagnostic, Span};
use plumb_schema::Type;
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, MASK, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::access::Step;
use super::{Answer, Attempt, MAX_SIZE, Question, json};
use crate::datum::{Datum, Field, Kind, Summary};
use crate::syntax::{Accessor, Builtin, Expr};

/// Go's decoder does not mind stray bits in the last character.
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&ALPHABET, PAD.with_decode_allow_trailing_bits(true));

struct Argument<'a> {
    value: Datum,
    span: &'a Span,
    /// How a message names it.
    what: String,
}

fn text(text: impl Into<Arc<str>>) -> Kind {
    Kind::Text(text.into())
}

fn text_or_bytes(bytes: Vec<u8>) -> Kind {
    String::from_utf8(bytes)
        .map_or_else(|error| Kind::opaque(Value::Bytes(error.into_bytes())), text)
}

fn any_list() -> Type {
    Type::Array(Box::new(Type::Any))
}

/// The type of a function's result while that is unknown.
fn result_type(builtin: Builtin) -> Type {
    match builtin {
        Builtin::AssetArchive | Builtin::FileArchive | Builtin::RemoteArchive => Type::Archive,
        Builtin::FileAsset | Builtin::RemoteAsset | Builtin::StringAsset => Type::Asset,
        Builtin::Length => Type::Integer,
        Builtin::Split => Type::Array(Box::new(Type::String)),
        _ => Type::String,
    }
}

impl Attempt<'_> {
    pub(super) fn call(&mut self, builtin: Builtin, arguments: &[Expr]) -> Datum {
        let ordinals: &[&str] = if arguments.len() == 1 { &[""] } else { &["first ", "second "] };
        let arguments: Vec<Argument<'_>> = (arguments.iter().zip(ordinals))
            .map(|(expr, ordinal)| Argument {
                value: self.eval(expr),
                span: &expr.span,
                what: format!("the {ordinal}argument of `{}`", builtin.name()),
            })
            .collect();
        let inputs = Summary::of(arguments.iter().map(|argument| &argument.value));
        let result = match (builtin, &arguments[..]) {
            (Builtin::Secret, [only]) => return only.value.clone().secret_if(true),
            (Builtin::Unsecret, [only]) => return unsecret(&only.value),
            (Builtin::Select, [index, list]) => {
                return self.select(index, list).depending_on(&inputs.sources);
            }
            (Builtin::SingleOrNone, [list]) => {
                return self.single_or_none(list).depending_on(&inputs.sources);
            }
            (Builtin::StackReference, [outputs, name]) => return self.stack_output(outputs, name),
            (Builtin::Join, [delimiter, list]) => self.join(delimiter, list),
            (Builtin::Split, [delimiter, source]) => self.split(delimiter, source),
            (_, [only]) => self.unary(builtin, only),
            _ => None,
        };
        let result = result.unwrap_or_else(|| Kind::unknown_of(result_type(builtin)));
        Datum::from(result).computed_from(&inputs)
    }

    /// `None`, here and below, is a result that is unknown or a fault that has been reported.
    fn unary(&mut self, builtin: Builtin, argument: &Argument<'_>) -> Option<Kind> {
        let asset = |source| Kind::opaque(Asset { hash: None, source });
        let archive = |source| Kind::opaque(Archive { hash: None, source });
        Some(match builtin {
            Builtin::StringAsset => asset(AssetSource::Text(self.string(argument)?)),
            Builtin::FileAsset => asset(AssetSource::Path(self.location(argument)?)),
            Builtin::RemoteAsset => asset(AssetSource::Uri(self.location(argument)?)),
            Builtin::FileArchive => archive(ArchiveSource::Path(self.location(argument)?)),
            Builtin::RemoteArchive => archive(ArchiveSource::Uri(self.location(argument)?)),
            Builtin::AssetArchive => archive(ArchiveSource::Entries(self.entries(argument)?)),
            Builtin::ReadFile => text_or_bytes(self.file(argument)?.to_vec()),
            Builtin::FileBase64 => text(STANDARD.encode(self.file(argument)?)),
            Builtin::FileBase64Sha256 => {
                text(STANDARD.encode(digest(&SHA256, self.file(argument)?)))
            }
            Builtin::Sha1 => {
                text(hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &self.bytes(argument)?)))
            }
            Builtin::ToBase64 => match self.bytes(argument)? {
                bytes if bytes.len() > MAX_SIZE => self.too_large(argument.span).kind,
                bytes => text(STANDARD.encode(bytes)),
            },
            Builtin::FromBase64 => self.decode_base64(argument)?,
            Builtin::ToJson => self.encode_json(argument)?,
            Builtin::Length => Kind::Number(i64::try_from(self.length(argument)?).ok()?.into()),
            _ => {
                let handle = self.handle(&argument.value, &argument.what, argument.span)?;
                let urn = &handle.registered.urn;
                text(if builtin == Builtin::ResourceName { urn.name() } else { urn.type_token() })
            }
        })
    }

    fn string(&mut self, argument: &Argument<'_>) -> Option<String> {
        Some(self.text_of(&argument.value, &argument.what, argument.span)?.to_string())
    }

    fn location(&mut self, argument: &Argument<'_>) -> Option<String> {
        let location = self.string(argument)?;
        if location.is_empty() {
            self.fail(Diagnostic::error(format!("{} is empty", argument.what)), argument.span);
            return None;
        }
        Some(location)
    }

    fn bytes(&mut self, argument: &Argument<'_>) -> Option<Vec<u8>> {
        match &argument.value.kind {
            Kind::Opaque(value) if let Value::Bytes(bytes) = &**value => Some(bytes.clone()),
            _ => self.string(argument).map(String::into_bytes),
        }
    }

    fn list<'d>(&mut self, argument: &'d Argument<'_>) -> Option<&'d [Datum]> {
        if let Kind::List(group) = argument.value.meaning() {
            return Some(&group.parts);
        }
        if !self.may_become(&argument.value, &any_list()) {
            self.mismatch(&argument.what, "a list", &argument.value, argument.span);
        }
        None
    }

    fn join(&mut self, delimiter: &Argument<'_>, list: &Argument<'_>) -> Option<Kind> {
        let delimiter = match delimiter.value.is_null() {
            true => Some(String::new()),
            false => self.string(delimiter),
        };
        let pieces: Vec<Option<Arc<str>>> = (self.list(list)?.iter())
            .map(|item| {
                let span = super::export::narrowed(list.span, item);
                self.text_of(item, "each item that `fn::join` joins", span)
            })
            .collect();
        let (delimiter, pieces) = (delimiter?, pieces.into_iter().collect::<Option<Vec<_>>>()?);
        if delimiter.len().saturating_mul(pieces.len()) > MAX_SIZE {
            return Some(self.too_large(list.span).kind);
        }
        Some(text(pieces.join(&delimiter)))
    }

    fn split(&mut self, delimiter: &Argument<'_>, source: &Argument<'_>) -> Option<Kind> {
        let (delimiter, text) = (self.string(delimiter), self.string(source));
        let (delimiter, text) = (delimiter?, text?);
        let pieces =
            text.split(&delimiter).filter(|piece| !piece.is_empty() || !delimiter.is_empty());
        if pieces.clone().count() > MAX_SIZE / size_of::<Datum>() {
            return Some(self.too_large(source.span).kind);
        }
        Some(Kind::list(pieces.map(Datum::text).collect()))
    }

    fn select(&mut self, index: &Argument<'_>, list: &Argument<'_>) -> Datum {
        let position =
            (index.value.as_number()).and_then(|number| usize::try_from(number.as_i64()?).ok());
        if position.is_none() && !self.may_become(&index.value, &Type::Integer) {
            self.mismatch(&index.what, "an index, counted from 0", &index.value, index.span);
        }
        let is_list = self.list(list).is_some() || self.may_become(&list.value, &any_list());
        let Some(position) = position.filter(|_| is_list) else {
            return Datum::unknown().computed_from(&Summary::of([&index.value, &list.value]));
        };
        let (accessor, secret) = (&Accessor::Index(position), index.value.secret);
        let step = Step { accessor, secret, receiver: &|| "the list".into(), span: index.span };
        self.access(&list.value, &step).secret_if(secret)
    }

    fn single_or_none(&mut self, list: &Argument<'_>) -> Datum {
        let single = match self.list(list) {
            None => Datum::unknown(),
            Some([]) => Datum::default(),
            Some([single]) => single.clone(),
            Some(many) => {
                let message = format!("{} has {} items, not one or none", list.what, many.len());
                self.fail(Diagnostic::error(message), list.span)
            }
        };
        single.taken_from(&list.value)
    }

    fn stack_output(&mut self, outputs: &Argument<'_>, name: &Argument<'_>) -> Datum {
        let output = self.string(name).map_or_else(Datum::unknown, |key| {
            let (accessor, secret) = (&Accessor::Key(key), name.value.secret);
            let step = Step { accessor, secret, receiver: &|| "the stack".into(), span: name.span };
            self.warn_of_missing_output(&outputs.value, &step);
            self.access(&outputs.value, &step)
        });
        output.taken_from(&name.value).depending_on(&outputs.value.sources)
    }

    fn length(&mut self, argument: &Argument<'_>) -> Option<usize> {
        let value = &argument.value;
        let measurable =
            Type::Union(vec![Type::String, any_list(), Type::Map(Box::new(Type::Any))]);
        match (value.meaning(), value.as_text()) {
            (Kind::List(group), _) => Some(group.parts.len()),
            (Kind::Object(group), _) => Some(group.parts.len()),
            (_, Some(text)) => Some(text.graphemes(true).count()),
            _ if self.may_become(value, &measurable) => None,
            _ => {
                self.mismatch(
                    &argument.what,
                    "a list, an object or a string",
                    value,
                    argument.span,
                );
                None
            }
        }
    }

    fn decode_base64(&mut self, argument: &Argument<'_>) -> Option<Kind> {
        let encoded = self.string(argument)?.replace(['\r', '\n'], "");
        let cause = match LENIENT_BASE64.decode(encoded).map(String::from_utf8) {
            Ok(Ok(decoded)) => return Some(text(decoded)),
            Ok(Err(_)) => "does not decode to UTF-8 text",
            Err(_) => "is not base64 with padding",
        };
        self.fail(Diagnostic::error(format!("{} {cause}", argument.what)), argument.span);
        None
    }

    fn encode_json(&mut self, argument: &Argument<'_>) -> Option<Kind> {
        let mut encoded = String::new();
        let Err(part) = json::write(&argument.value, &mut encoded) else {
            return match encoded.len() {
                _ if argument.value.summary().unknown => None,
                length if length > MAX_SIZE => Some(self.too_large(argument.span).kind),
                _ => Some(text(encoded)),
            };
        };
        let span = super::export::narrowed(argument.span, part);
        self.mismatch("what `fn::toJSON` encodes", "plain, finite data", part, span);
        None
    }

    fn entries(&mut self, argument: &Argument<'_>) -> Option<BTreeMap<String, ArchiveEntry>> {
        let Kind::Object(group) = &argument.value.kind else {
            if !self.may_become(&argument.value, &Type::Map(Box::new(Type::Any))) {
                self.mismatch(&argument.what, "an object", &argument.value, argument.span);
            }
            return None;
        };
        let entries: Vec<_> = (group.parts.iter())
            .map(|(name, field)| Some((name.to_string(), self.entry(&field.value, argument.span)?)))
            .collect();
        entries.into_iter().collect()
    }

    fn entry(&mut self, datum: &Datum, archive_span: &Span) -> Option<ArchiveEntry> {
        let span = super::export::narrowed(archive_span, datum);
        match &datum.kind {
            Kind::Opaque(value) if let Value::Asset(asset) = &**value => {
                return Some(ArchiveEntry::Asset(Asset::clone(asset)));
            }
            Kind::Opaque(value) if let Value::Archive(archive) = &**value => {
                if archive_weight(archive, 0) <= MAX_SIZE {
                    return Some(ArchiveEntry::Archive(Archive::clone(archive)));
                }
                self.too_large(span);
            }
            _ if self.may_become(datum, &Type::Asset) => {}
            _ => drop(self.mismatch("an archive's entry", "an asset or an archive", datum, span)),
        }
        None
    }
}

impl<'a> Attempt<'a> {
    fn file(&mut self, argument: &Argument<'_>) -> Option<&'a [u8]> {
        let path = self.location(argument)?;
        let Answer::File(content) = self.ask(Question::File(path.as_str().into()), || None)? else {
            return None;
        };
        if let Err(cause) = content {
            let path = if argument.value.secret { MASK.to_owned() } else { format!("`{path}`") };
            let problem = Diagnostic::error(format!("cannot read {path}: {cause}"))
                .with_hint("a relative path starts in the program's folder");
            self.fail(problem, argument.span);
        }
        content.as_deref().ok()
    }
}

/// Roughly the bytes of an archive in memory; without bound if it is nested too deep.
fn archive_weight(archive: &Archive, depth: usize) -> usize {
    const ENTRY_WEIGHT: usize = 1024;
    let ArchiveSource::Entries(entries) = &archive.source else { return 0 };
    let weight = |entry: &ArchiveEntry| match entry {
        _ if depth > super::MAX_DEPTH => usize::MAX,
        ArchiveEntry::Asset(Asset { source: AssetSource::Text(text), .. }) => text.len(),
        ArchiveEntry::Asset(_) => 0,
        ArchiveEntry::Archive(inner) => archive_weight(inner, depth + 1),
    };
    entries.values().map(weight).fold(entries.len() * ENTRY_WEIGHT, usize::saturating_add)
}

fn unsecret(datum: &Datum) -> Datum {
    let kind = match &datum.kind {
        _ if !datum.summary().secret => return datum.clone(),
        Kind::List(group) => Kind::list(group.parts.iter().map(unsecret).collect()),
        Kind::Object(group) => {
            let plain = |field: &Field| Field { value: unsecret(&field.value), ..field.clone() };
            Kind::object(
                group.parts.iter().map(|(key, field)| (key.clone(), plain(field))).collect(),
            )
        }
        other => other.clone(),
    };
    Datum { kind, secret: false, ..datum.clone() }
}
