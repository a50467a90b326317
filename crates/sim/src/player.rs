//! Runs the simulated program: registers each resource once all that it refers to is answered.

use std::collections::BTreeMap;

use plumb_model::{Alias, Refused, Registered, Registration, Request, ResourceKind, Response};
use plumb_plan::{Input, RequestId};
use plumb_value::{PropertyPath, ProviderRef, ROOT_STACK_TYPE, Urn, Value};

use crate::program::{Declaration, Key, Kind, PROJECT, Program, STACK};

/// Keys start at one.
const ROOT: Key = 0;

pub struct Player<'a> {
    program: &'a Program,
    /// `None` while the answer is awaited.
    answers: BTreeMap<Key, Option<Result<Registered, Refused>>>,
}

impl<'a> Player<'a> {
    pub fn new(program: &'a Program) -> Self {
        Player { program, answers: BTreeMap::new() }
    }

    fn registered(&self, key: Key) -> Option<&Registered> {
        self.answers.get(&key)?.as_ref()?.as_ref().ok()
    }

    /// The registrations that may be sent now.
    pub fn ready(&mut self) -> Vec<Input> {
        let request = |key: Key, registration| {
            Input::Request(RequestId(key as u64), Request::Register(Box::new(registration)))
        };
        let root = Urn::root_stack(STACK, PROJECT);
        if self.answers.is_empty() {
            self.answers.insert(ROOT, None);
            return vec![request(
                ROOT,
                Registration::new(ROOT_STACK_TYPE, root.name(), ResourceKind::Component),
            )];
        }
        let mut inputs = Vec::new();
        for declaration in &self.program.declarations {
            if !self.answers.contains_key(&declaration.key)
                && declaration.links().chain([ROOT]).all(|key| self.registered(key).is_some())
            {
                self.answers.insert(declaration.key, None);
                inputs.push(request(declaration.key, self.registration(declaration)));
            }
        }
        inputs
    }

    pub fn hear(&mut self, id: RequestId, response: Result<Response, Refused>) {
        let registered = response.and_then(|response| match response {
            Response::Resource(registered) => Ok(registered),
            _ => Err(Refused),
        });
        self.answers.insert(id.0 as Key, Some(registered));
    }

    /// Whether the program is complete, once it has nothing left to wait for.
    pub fn ending(&self) -> Option<bool> {
        let is_complete = || self.answers.values().all(|answer| matches!(answer, Some(Ok(_))));
        self.answers.values().all(Option::is_some).then(is_complete)
    }

    fn registration(&self, declaration: &Declaration) -> Registration {
        let kind = match (&declaration.external, declaration.kind) {
            (Some(id), _) => ResourceKind::External { id: Some(id.clone()) },
            (None, Kind::Component) => ResourceKind::Component,
            (None, _) => ResourceKind::Custom,
        };
        let mut registration =
            Registration::new(declaration.type_token(), declaration.urn().name(), kind);
        let answer = |link: Option<Key>| self.registered(link?);
        let urn = |link| answer(link).map(|registered| registered.urn.clone());
        let mut set = |key: &str, value: Value| registration.inputs.insert(key.to_owned(), value);
        set("size", Value::from(declaration.size).secret_if(declaration.secret));
        set(
            if declaration.kind == Kind::Provider { "region" } else { "zone" },
            declaration.zone.into(),
        );
        if declaration.kind == Kind::FixedName {
            set("name", format!("fixed{}", declaration.lineage).into());
        }
        let home = self.program.container_of(declaration).filter(|_| declaration.has_object());
        for (key, link) in [("peer", declaration.peer), ("note", declaration.note), ("home", home)]
        {
            if let Some(source) = answer(link) {
                set(key, source.id.clone().map_or(Value::Unknown, Value::from));
                registration.property_dependencies.insert(key.to_owned(), vec![source.urn.clone()]);
            }
        }
        let size_if =
            |wanted: bool| wanted.then(|| PropertyPath::key("size")).into_iter().collect();
        let options = &mut registration.options;
        options.parent = urn(declaration.parent.or(Some(ROOT)));
        options.provider = answer(declaration.provider)
            .map(|provider| ProviderRef::new(provider.urn.clone(), provider.id.as_deref()));
        options.dependencies.extend(urn(declaration.depends_on));
        options.deleted_with = urn(declaration.deleted_with);
        options.replace_with.extend(urn(declaration.replace_with));
        options.protect = declaration.protect;
        options.retain_on_delete = declaration.retain;
        options.delete_before_replace = declaration.delete_before_replace;
        options.replacement_trigger = declaration.trigger.map(Value::from).unwrap_or_default();
        options.ignore_changes = size_if(declaration.ignores_size);
        options.replace_on_changes = size_if(declaration.replaces_on_size);
        options.additional_secret_outputs.extend(declaration.secret.then(|| "zone".to_owned()));
        options.aliases = declaration.aliases.iter().cloned().map(Alias::Urn).collect();
        options.import_id.clone_from(&declaration.import);
        registration
    }
}
