//! The simulated program: a list of declarations, each after those that it refers to.

use plumb_value::Urn;

pub const STACK: &str = "dev";
pub const PROJECT: &str = "sim";

/// Names a declaration through all edits.
pub type Key = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Its provider gives full diffs, previews, and finds objects by name.
    #[default]
    Thorough,
    /// Its provider reports only replacements, and finds objects only by ID.
    Terse,
    /// Has a name of the program's choosing, so it must be deleted before it is replaced.
    FixedName,
    Component,
    Provider,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub key: Key,
    /// Changes when the URN does with no alias: the user has then asked for another resource.
    pub lineage: usize,
    pub kind: Kind,
    pub name: String,
    /// The name starts with the parent's, as a component's children's do.
    pub prefixed: bool,
    pub parent: Option<Key>,
    pub provider: Option<Key>,
    pub depends_on: Option<Key>,
    /// An input with another object's ID; a change replaces.
    pub peer: Option<Key>,
    /// Likewise, but a change updates.
    pub note: Option<Key>,
    pub deleted_with: Option<Key>,
    pub replace_with: Option<Key>,
    /// A change updates.
    pub size: i64,
    /// A change replaces.
    pub zone: i64,
    pub trigger: Option<i64>,
    pub secret: bool,
    pub protect: Option<bool>,
    pub retain: Option<bool>,
    pub delete_before_replace: Option<bool>,
    pub ignores_size: bool,
    pub replaces_on_size: bool,
    pub import: Option<String>,
    /// Reads the object with this ID instead of managing one.
    pub external: Option<String>,
    pub aliases: Vec<Urn>,
    /// Every URN that this lineage has had, the present one last.
    pub history: Vec<Urn>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub declarations: Vec<Declaration>,
    /// The default provider's configuration: a change of region replaces it.
    pub region: i64,
    pub token: i64,
    next_number: usize,
}

impl Declaration {
    pub fn type_token(&self) -> &'static str {
        match self.kind {
            Kind::Thorough => "sim:index:Thorough",
            Kind::Terse => "sim:index:Terse",
            Kind::FixedName => "sim:index:FixedName",
            Kind::Component => "app:index:Group",
            Kind::Provider => "pulumi:providers:sim",
        }
    }

    pub fn has_object(&self) -> bool {
        !matches!(self.kind, Kind::Component | Kind::Provider)
    }

    pub fn is_managed(&self) -> bool {
        self.has_object() && self.external.is_none()
    }

    pub fn urn(&self) -> &Urn {
        &self.history[self.history.len() - 1]
    }

    pub fn links(&self) -> impl Iterator<Item = Key> {
        let links = [
            self.parent,
            self.provider,
            self.depends_on,
            self.peer,
            self.note,
            self.deleted_with,
            self.replace_with,
        ];
        links.into_iter().flatten()
    }
}

impl Program {
    pub fn number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number
    }

    pub fn get(&self, key: Key) -> Option<&Declaration> {
        self.declarations.iter().find(|declaration| declaration.key == key)
    }

    /// The resource that this one is deleted with, by its own option or an ancestor's.
    pub fn container_of(&self, declaration: &Declaration) -> Option<Key> {
        declaration.deleted_with.or_else(|| self.container_of(self.get(declaration.parent?)?))
    }

    /// Drops links that an edit made impossible, and follows each change of URN. A declaration that
    /// moved by itself gets aliases if `aliased`; its descendants must then inherit theirs.
    pub fn normalise(&mut self, renamed: Option<Key>, aliased: bool) {
        let mut reborn = Vec::new();
        for index in 0..self.declarations.len() {
            let (earlier, [declaration, ..]) = self.declarations.split_at_mut(index) else {
                continue;
            };
            let earlier_one = |link: Option<Key>, fits: fn(&Declaration) -> bool| {
                earlier.iter().find(|other| Some(other.key) == link && fits(other))
            };
            let keep = |link: &mut Option<Key>, fits| {
                *link = earlier_one(*link, fits).map(|other| other.key)
            };
            let parent = earlier_one(declaration.parent, |_| true);
            let moved = renamed == Some(declaration.key)
                || (declaration.parent.is_some() && parent.is_none());
            keep(&mut declaration.parent, |_| true);
            keep(&mut declaration.provider, |other| other.kind == Kind::Provider);
            keep(&mut declaration.depends_on, |_| true);
            keep(&mut declaration.peer, Declaration::has_object);
            keep(&mut declaration.note, Declaration::has_object);
            keep(&mut declaration.deleted_with, Declaration::is_managed);
            keep(&mut declaration.replace_with, |_| true);

            // No URN is used twice, so that each entry belongs to one lineage.
            if !aliased && (moved || parent.is_some_and(|parent| reborn.contains(&parent.key))) {
                self.next_number += 1;
                reborn.push(declaration.key);
                (declaration.lineage, declaration.name) =
                    (self.next_number, format!("r{}_", self.next_number));
                (declaration.history, declaration.aliases) = (Vec::new(), Vec::new());
            }
            let prefix =
                parent.filter(|_| declaration.prefixed).map_or("", |parent| parent.urn().name());
            let name = format!("{prefix}{}", declaration.name);
            let urn = Urn::new(
                STACK,
                PROJECT,
                parent.map(Declaration::urn),
                declaration.type_token(),
                &name,
            );
            if declaration.history.last() != Some(&urn) {
                if moved {
                    declaration.aliases.clone_from(&declaration.history);
                }
                declaration.history.push(urn);
            }
        }
    }
}
