//! Property paths, held against a schema.

use std::collections::BTreeSet;

use plumb_schema::{ObjectType, Type};
use plumb_value::{PropertyPath, Segment};

use crate::types::{Package, from_terraform_name, resolve};

/// How deep a path that a schema implies can be.
const MAX_IMPLIED_DEPTH: usize = 32;

/// What to say about a path that a schema cannot have.
pub(crate) struct Impossible {
    pub nearest: Option<PropertyPath>,
}

/// Whether some value of one of `roots` has something at `path`.
pub(crate) fn check(
    path: &PropertyPath,
    roots: &[&ObjectType],
    package: &Package,
) -> Result<(), Impossible> {
    let walk = |mend| {
        let mut walker = Walker { package, mend, budget: 10_000 };
        roots.iter().find_map(|root| walker.in_object(root, &path.0))
    };
    match walk(false) {
        Some(_) => Ok(()),
        None => Err(Impossible { nearest: walk(true).map(PropertyPath) }),
    }
}

struct Walker<'a> {
    package: &'a Package,
    /// Whether to correct the path on the way, and to stop where the type ends.
    mend: bool,
    /// Steps left. Wildcards over recursive types branch without end, and then get the benefit
    /// of the doubt.
    budget: usize,
}

fn prepend(segment: Segment, rest: Vec<Segment>) -> Vec<Segment> {
    [segment].into_iter().chain(rest).collect()
}

impl Walker<'_> {
    fn in_type(&mut self, value_type: &Type, path: &[Segment]) -> Option<Vec<Segment>> {
        let Some((first, rest)) = path.split_first() else { return Some(Vec::new()) };
        if self.budget == 0 || path.len() > MAX_IMPLIED_DEPTH {
            return Some(path.to_vec());
        }
        self.budget -= 1;
        match (&*resolve(value_type, Some(self.package)), first) {
            (Type::Any | Type::Asset | Type::Archive, _) => Some(path.to_vec()),
            (Type::Object(object), _) => self.in_object(object, path),
            (Type::Union(choices), _) => choices.iter().find_map(|one| self.in_type(one, path)),
            (Type::Array(element), Segment::Index(_) | Segment::Any)
            | (Type::Map(element), Segment::Key(_) | Segment::Any) => {
                Some(prepend(first.clone(), self.in_type(element, rest)?))
            }
            _ if !self.mend => None,
            (Type::Array(element), _) => Some(prepend(Segment::Any, self.in_type(element, path)?)),
            _ => Some(Vec::new()),
        }
    }

    fn in_object(&mut self, object: &ObjectType, path: &[Segment]) -> Option<Vec<Segment>> {
        let Some((first, rest)) = path.split_first() else { return Some(Vec::new()) };
        let name = match first {
            Segment::Any if rest.is_empty() => return Some(vec![Segment::Any]),
            Segment::Any => {
                let mut types = object.properties.values().map(|property| &property.value_type);
                return Some(prepend(Segment::Any, types.find_map(|one| self.in_type(one, rest))?));
            }
            Segment::Key(key) if object.properties.contains_key(key) => key,
            _ if !self.mend => return None,
            // Terraform writes a single block as a list of one.
            Segment::Index(_) => return self.in_object(object, rest),
            Segment::Key(key) => from_terraform_name(object, key).or_else(|| {
                plumb_diag::nearest(key, object.properties.keys().map(String::as_str))
            })?,
        };
        let value_type = &object.properties.get(name)?.value_type;
        let below = match self.dotted_key(value_type, rest) {
            Some(key) => vec![key],
            None if self.mend => self.in_type(value_type, rest).unwrap_or_default(),
            None => self.in_type(value_type, rest)?,
        };
        Some(prepend(Segment::Key(name.to_owned()), below))
    }

    /// `labels.app.kubernetes.io/name` means one key of a map of strings.
    fn dotted_key(&self, value_type: &Type, path: &[Segment]) -> Option<Segment> {
        if !self.mend || path.len() < 2 || *value_type != Type::Map(Box::new(Type::String)) {
            return None;
        }
        let keys = path.iter().map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            _ => None,
        });
        Some(Segment::Key(keys.collect::<Option<Vec<_>>>()?.join(".")))
    }
}

/// The paths that a schema marks `replaceOnChanges`, as Pulumi lists them.
pub(crate) fn replacing(outputs: &ObjectType, package: &Package) -> Vec<PropertyPath> {
    let mut search = Search {
        package,
        path: Vec::new(),
        enclosing: Vec::new(),
        barren: BTreeSet::new(),
        found: Vec::new(),
    };
    search.in_object(outputs);
    search.found
}

struct Search<'a> {
    package: &'a Package,
    path: Vec<Segment>,
    enclosing: Vec<String>,
    /// Named types that held nothing. Some packages reach one type by millions of paths.
    barren: BTreeSet<String>,
    found: Vec<PropertyPath>,
}

impl Search<'_> {
    fn in_object(&mut self, object: &ObjectType) {
        let depth = self.path.len();
        for (name, property) in object.properties.iter().take_while(|_| depth < MAX_IMPLIED_DEPTH) {
            self.path.push(Segment::Key(name.clone()));
            if matches!(property.value_type, Type::Array(_) | Type::Map(_)) {
                self.path.push(Segment::Any);
            }
            match property.replace_on_changes {
                true => self.found.push(PropertyPath(self.path.clone())),
                false => self.in_type(&property.value_type),
            }
            self.path.truncate(depth);
        }
    }

    fn in_type(&mut self, value_type: &Type) {
        match value_type {
            Type::Array(element) | Type::Map(element) => self.in_type(element),
            Type::Object(object) => self.in_object(object),
            Type::Named(token)
                if !self.barren.contains(token) && !self.enclosing.contains(token) =>
            {
                let found_before = self.found.len();
                self.enclosing.push(token.clone());
                self.in_type(&resolve(value_type, Some(self.package)));
                self.enclosing.pop();
                if self.found.len() == found_before {
                    self.barren.insert(token.clone());
                }
            }
            _ => {}
        }
    }
}
