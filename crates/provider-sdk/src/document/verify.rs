//! Mistakes in a package that the compiler cannot see.

use std::collections::{BTreeMap, BTreeSet};

use plumb_drift::RuleSet;
use plumb_schema::JsonSchema;
use plumb_value::PropertyMap;

use super::{rules_of, schema_of};
use crate::lifecycle::{Session, validate};
use crate::model::{Field, Form, Kind, Structure};
use crate::{Protocol, Provider};

/// Checks names, keys, defaults, import IDs and drift rules. Call it from a test.
pub fn verify<P: Provider>() -> Result<(), String> {
    let mut problems = BTreeSet::new();
    for protocol in [Protocol::Pulumi, Protocol::Terraform] {
        let session = Session::<P>::new(protocol);
        let package = &session.package;
        let mut audit = Audit { problems: &mut problems, types: BTreeMap::new() };
        audit.structure(&session.settings);
        for member in &package.resources {
            let root = member.root(protocol);
            audit.structure(root);
            let has_id = root.fields.iter().any(|field| field.name_in(protocol) == "id");
            audit.require(!has_id, root.name, "has a field `id`, which is the SDK's");
            let ids =
                member.description.import_parts().filter(|it| root.by_rust_name(it).is_none());
            let is_sound = ids.collect::<Vec<_>>() == ["id"];
            audit.require(is_sound, root.name, "needs an import ID of `<id>` and its own fields");
            let exempting = member.description.exempting_field();
            let is_known = exempting.is_none_or(|field| root.by_rust_name(field).is_some());
            audit.require(is_known, root.name, "lacks the field that `on_delete_unless` names");
        }
        package.components.iter().for_each(|member| audit.structure(member.root(protocol)));
        package.data_sources.iter().for_each(|member| audit.structure(member.root(protocol)));
        audit.distinct(
            package.name,
            package.resources.iter().map(|it| package.name_of(it, protocol)),
        );
        audit.distinct(
            package.name,
            package.data_sources.iter().map(|it| package.name_of(it, protocol)),
        );
    }
    problems.extend(rule_problems(&Session::<P>::new(Protocol::Pulumi))?);
    if problems.is_empty() { Ok(()) } else { Err(Vec::from_iter(problems).join("\n")) }
}

fn rule_problems<P: Provider>(session: &Session<P>) -> Result<Vec<String>, String> {
    let schema = JsonSchema::parse(schema_of(session))?;
    let rules = RuleSet::from_mapping(session.package.name, rules_of(session).into());
    let rules = rules.map_err(|problems| problems.to_string())?;
    let problems = rules.types.iter().flat_map(|item| plumb_classify::check_rules(item, &schema));
    Ok(problems.map(|problem| problem.message.clone()).collect())
}

struct Audit<'a> {
    problems: &'a mut BTreeSet<String>,
    /// The fields of each nested struct, by its name.
    types: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Audit<'_> {
    fn require(&mut self, holds: bool, place: &str, cause: &str) {
        self.problems.extend((!holds).then(|| format!("`{place}` {cause}")));
    }

    fn distinct(&mut self, place: &str, names: impl Iterator<Item = String>) {
        let mut seen = BTreeSet::new();
        for name in names {
            self.require(!seen.contains(&name), place, &format!("has `{name}` twice"));
            seen.insert(name);
        }
    }

    fn structure(&mut self, structure: &Structure) {
        let names = structure.fields.iter().map(|it| it.name_in(structure.protocol).to_owned());
        self.distinct(structure.name, names);
        for field in &structure.fields {
            self.field(&format!("{}.{}", structure.name, field.rust_name), field);
            let Some(inner) = field.kind.structure() else { continue };
            let names: Vec<_> = inner.fields.iter().map(|field| field.name).collect();
            let is_same = self.types.insert(inner.name, names.clone()).is_none_or(|it| it == names);
            self.require(is_same, inner.name, "names two structs: rename one with `#[data(name)]`");
            self.structure(inner);
        }
    }

    fn field(&mut self, place: &str, field: &Field) {
        let is_keyed = field.key.is_none() || field.key_field().is_some();
        self.require(is_keyed, place, "has a `key` that its elements lack");
        let can_be_block = field.kind.structure().is_some() && (field.output || !field.secret);
        self.require(field.form == Form::Attribute || can_be_block, place, "cannot be a block");
        let is_collection = matches!(field.kind, Kind::List(_)) || field.form == Form::Block;
        self.require(!field.set || is_collection, place, "is a `set`, but no list");
        if let Some(default) = &field.default {
            let alone = Structure::new("", "").field(field.clone());
            let value = PropertyMap::from([(field.name.to_owned(), default.clone())]);
            let fits = !validate(&alone, place, &value.into()).has_errors();
            self.require(fits, place, "has a default that it does not accept");
        }
    }
}
