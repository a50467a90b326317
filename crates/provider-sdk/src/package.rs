//! All that a provider offers, and its names under each protocol.

use std::marker::PhantomData;
use std::sync::OnceLock;

use heck::ToSnakeCase;
use plumb_drift::Profile;

use crate::lifecycle::{Lookup, Operations, Typed};
use crate::model::{Kind, Structure};
use crate::{Component, Data, DataSource, Description, Protocol, Provider, RawResource, Resource};

pub struct Package<P> {
    pub(crate) name: &'static str,
    pub(crate) version: Option<&'static str>,
    pub(crate) about: &'static str,
    module: &'static str,
    type_suffix: &'static str,
    is_bridged: bool,
    pub(crate) read_attempts: i32,
    pub(crate) resources: Vec<Member<Behaviour<P>>>,
    pub(crate) data_sources: Vec<Member<Box<dyn Lookup<P>>>>,
    pub(crate) other_resources: Option<Box<dyn RawResource<P>>>,
    pub(crate) components: Vec<Member<Box<dyn Component<P>>>>,
    pub(crate) amend_schema: fn(&mut serde_json::Value),
}

pub(crate) enum Behaviour<P> {
    Typed(Box<dyn Operations<P>>),
    Raw(Box<dyn RawResource<P>>),
}

/// A resource or a data source. Its fields are looked at only once it is used.
pub(crate) struct Member<B> {
    pub description: Description,
    pub behaviour: B,
    kind: fn() -> Kind,
    roots: [OnceLock<Structure>; 2],
    pub profile: OnceLock<Profile>,
}

impl<B> Member<B> {
    fn new<T: Data>(description: Description, behaviour: B) -> Self {
        let (roots, profile) = Default::default();
        Member { description, behaviour, kind: T::kind, roots, profile }
    }

    pub fn root(&self, protocol: Protocol) -> &Structure {
        self.roots[protocol as usize].get_or_init(|| {
            let mut root = (self.kind)().root(protocol);
            for field in &mut root.fields {
                field.has_backend_default = self.description.has_backend_default(field.name);
            }
            root
        })
    }
}

impl<P: Provider> Package<P> {
    /// A version that is missing or is not semver, as in a build without tags, is `0.0.0-dev`.
    pub fn new(name: &'static str, version: Option<&'static str>) -> Self {
        let version = version.map(|version| version.trim_start_matches('v'));
        let version = version.filter(|version| semver::Version::parse(version).is_ok());
        Package {
            name,
            version: version.or(Some("0.0.0-dev")),
            about: "",
            module: "index",
            type_suffix: "",
            is_bridged: false,
            read_attempts: 3,
            resources: Vec::new(),
            data_sources: Vec::new(),
            other_resources: None,
            components: Vec::new(),
            amend_schema: |_| {},
        }
    }

    pub fn about(self, about: &'static str) -> Self {
        Package { about, ..self }
    }

    /// For a provider that is part of the engine, and so has no version of its own.
    pub fn unversioned(self) -> Self {
        Package { version: None, ..self }
    }

    /// The middle part of Pulumi's tokens, if not `index`.
    pub fn module(self, module: &'static str) -> Self {
        Package { module, ..self }
    }

    /// What follows the name of a nested struct in its token.
    pub fn type_suffix(self, type_suffix: &'static str) -> Self {
        Package { type_suffix, ..self }
    }

    /// Tokens as Pulumi's Terraform bridge makes them: `acme:index/nodePool:NodePool`.
    pub fn bridged(self) -> Self {
        Package { is_bridged: true, ..self }
    }

    /// How often a read is tried; three times unless this says. It is always tried once.
    pub fn read_attempts(self, read_attempts: i32) -> Self {
        Package { read_attempts, ..self }
    }

    pub fn resource<R: Resource<Provider = P>>(mut self) -> Self {
        let behaviour = Behaviour::Typed(Box::new(Typed::<R>(PhantomData)));
        self.resources.push(Member::new::<R>(R::describe(), behaviour));
        self
    }

    pub fn data_source<D: DataSource<Provider = P>>(mut self) -> Self {
        self.data_sources.push(Member::new::<D>(D::describe(), Box::new(Typed::<D>(PhantomData))));
        self
    }

    /// A resource whose schema is that of `T`.
    pub fn raw_resource<T: Data>(mut self, about: Description, raw: impl RawResource<P>) -> Self {
        self.resources.push(Member::new::<T>(about, Behaviour::Raw(Box::new(raw))));
        self
    }

    /// Serves every token that the package does not list, with no schema.
    pub fn other_resources(self, raw: impl RawResource<P>) -> Self {
        Package { other_resources: Some(Box::new(raw)), ..self }
    }

    /// A component whose inputs and outputs are those of `T`.
    pub fn component<T: Data>(mut self, about: Description, builder: impl Component<P>) -> Self {
        self.components.push(Member::new::<T>(about, Box::new(builder)));
        self
    }

    /// Edits the derived Pulumi schema, as to list some of the
    /// [other resources](Self::other_resources).
    pub fn amend_schema(self, amend_schema: fn(&mut serde_json::Value)) -> Self {
        Package { amend_schema, ..self }
    }
}

impl<P> Package<P> {
    /// A name with a colon brings its own module, as `helm.sh/v3:Release` does.
    pub(crate) fn token(&self, name: &str) -> String {
        let Package { name: package, module, .. } = self;
        match name.split_at_checked(1) {
            _ if name.contains(':') => format!("{package}:{name}"),
            Some((first, rest)) if self.is_bridged => {
                format!("{package}:{module}/{}{rest}:{name}", first.to_lowercase())
            }
            _ => format!("{package}:{module}:{name}"),
        }
    }

    pub(crate) fn type_token(&self, structure: &Structure) -> String {
        let Package { name: package, module, type_suffix, .. } = self;
        let name = format!("{}{type_suffix}", structure.name);
        if self.is_bridged {
            format!("{package}:{module}/{name}:{name}")
        } else {
            self.token(&name)
        }
    }

    pub(crate) fn name_of<B>(&self, member: &Member<B>, protocol: Protocol) -> String {
        let Description { name, terraform, .. } = member.description;
        match (protocol, terraform) {
            (Protocol::Pulumi, _) => self.token(name),
            (Protocol::Terraform, Some(name)) => name.to_owned(),
            (Protocol::Terraform, None) => {
                let name = name.strip_prefix("get").unwrap_or(name);
                format!("{}_{}", self.name, name.to_snake_case())
            }
        }
    }
}
