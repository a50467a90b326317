//! Learns every secret that passes, so that no text of the report holds one.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use plumb_diag::{Diagnostic, Severity};
use plumb_ports::{Log, LogMessage};
use plumb_schema::{ObjectType, PackageSchema, Type};
use plumb_value::{PropertyMap, Redactor, Value};
use tokio::sync::mpsc::UnboundedReceiver;

pub(crate) struct Secrets<'a> {
    pub log: Log,
    observer: &'a (dyn Fn(&Value) + Sync),
    heard: Mutex<Heard>,
}

struct Heard {
    redactor: Redactor,
    inbox: UnboundedReceiver<LogMessage>,
    messages: Vec<String>,
}

impl<'a> Secrets<'a> {
    pub fn new(observer: &'a (dyn Fn(&Value) + Sync)) -> Self {
        let (log, inbox) = Log::channel();
        let heard = Heard { redactor: Redactor::default(), inbox, messages: Vec::new() };
        Secrets { log, observer, heard: Mutex::new(heard) }
    }

    /// The hidden copy of the inputs that some providers keep is secret whether or not they are.
    pub fn learn(&self, properties: &PropertyMap) {
        let secret =
            properties.iter().filter(|(key, it)| *key != "__inputs" && it.contains_secrets());
        secret.for_each(|(_, value)| self.learn_value(value));
    }

    pub fn learn_value(&self, value: &Value) {
        (self.observer)(value);
        self.heard().redactor.learn(value);
    }

    pub fn mask(&self, text: &str) -> String {
        self.heard().redactor.redact(text)
    }

    pub fn mask_diagnostic(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.message = self.mask(&diagnostic.message);
        diagnostic.hint = diagnostic.hint.as_deref().map(|hint| self.mask(hint));
        diagnostic
    }

    /// What the provider logged. It is masked last, since a secret may be logged before it is returned.
    pub fn messages(&self) -> Vec<String> {
        let (heard, mut seen) = (self.heard(), BTreeSet::new());
        let masked = heard.messages.iter().map(|message| heard.redactor.redact(message));
        masked.filter(|message| seen.insert(message.clone())).collect()
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        let mut heard = self.heard.lock().unwrap_or_else(PoisonError::into_inner);
        while let Ok(message) = heard.inbox.try_recv() {
            match message {
                LogMessage::Secret(value) => {
                    (self.observer)(&value);
                    heard.redactor.learn(&value);
                }
                LogMessage::Diagnostic(note) if note.severity != Severity::Debug => {
                    heard.messages.push(note.to_string());
                }
                _ => {}
            }
        }
        heard
    }
}

/// Marks what the schema calls secret, at any depth.
pub(crate) fn mark(properties: &mut PropertyMap, object: &ObjectType, schema: &dyn PackageSchema) {
    for (name, value) in properties {
        match object.properties.get(name) {
            Some(property) if property.secret && !value.is_null() => {
                *value = std::mem::take(value).into_secret();
            }
            Some(property) => mark_within(value, &property.value_type, schema),
            None => {}
        }
    }
}

fn mark_within(value: &mut Value, kind: &Type, schema: &dyn PackageSchema) {
    match (kind, value) {
        (Type::Object(object), Value::Object(fields)) => mark(fields, object, schema),
        (Type::Named(token), Value::Object(fields)) => {
            if let Ok(Some(Type::Object(object))) = schema.named_type(token) {
                mark(fields, &object, schema);
            }
        }
        (Type::Array(item) | Type::Map(item), value) if !value.is_secret() => {
            value.for_each_child_mut(|child| mark_within(child, item, schema));
        }
        (Type::Union(kinds), value) => {
            kinds.iter().for_each(|kind| mark_within(value, kind, schema));
        }
        _ => {}
    }
}
