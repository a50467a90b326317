//! Property names and type tokens.

use std::collections::{BTreeMap, BTreeSet};

use super::Parameters;
use super::plural::plural;
use crate::{Field, Object, Type};

/// camelCase, and plural for a list unless a sibling already has that name.
pub(crate) fn property_name(field: &Field, siblings: &Object) -> String {
    if matches!(field.ty, Type::List(_) | Type::Set(_)) && field.single_item().is_none() {
        let plural = plural(&field.name);
        if siblings.field(&plural).is_none() {
            return camel_case(&plural);
        }
    }
    camel_case(&field.name)
}

/// Leading underscores stay, and so does one at the end.
pub(super) fn camel_case(name: &str) -> String {
    let body = name.trim_start_matches('_');
    let mut words = body.split('_');
    let mut camel = name[..name.len() - body.len()].to_owned();
    camel.extend(words.next());
    camel.extend(words.map(capitalized));
    if body.ends_with('_') {
        camel.push('_');
    }
    camel
}

/// The Terraform name that a property stands for, unless stored state says otherwise.
pub(super) fn snake_case(property: &str) -> String {
    let mut snake = String::with_capacity(property.len() + 4);
    for (index, letter) in property.char_indices() {
        if letter.is_ascii_uppercase() && index > 0 {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

pub(super) fn capitalized(word: &str) -> String {
    let mut word = word.to_owned();
    if let Some(first) = word.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    word
}

/// A package's tokens, each with the Terraform type that it stands for.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    pub resources: BTreeMap<String, String>,
    pub data_sources: BTreeMap<String, String>,
    /// What the Terraform names start with.
    pub prefix: String,
}

impl Tokens {
    pub fn new(
        package: &str,
        parameters: &Parameters,
        resources: &[&str],
        data_sources: &[&str],
    ) -> Self {
        let mut prefixes = resources.iter().filter_map(|name| Some(name.split_once('_')?.0));
        let shared = prefixes.next().filter(|first| prefixes.all(|other| other == *first));
        let prefix = shared.unwrap_or(package);
        let tokens = |names: &[&str], lead: &str| {
            assign(package, parameters, names, |name| {
                match member_name(lead, stem(name, prefix)) {
                    // That name belongs to the provider resource.
                    member if member == "Provider" => {
                        member_name("", &format!("{package}_provider"))
                    }
                    member => member,
                }
            })
        };
        Tokens {
            resources: tokens(resources, ""),
            data_sources: tokens(data_sources, "get"),
            prefix: prefix.to_owned(),
        }
    }

    /// `arn_parse` is `arnParse`.
    pub fn of_functions(
        package: &str,
        parameters: &Parameters,
        names: &[&str],
    ) -> BTreeMap<String, String> {
        assign(package, parameters, names, camel_case)
    }

    /// Ephemeral resources, which the bridge lacks, are functions: `random_password` is
    /// `openPassword`.
    pub fn of_ephemerals(
        &self,
        package: &str,
        parameters: &Parameters,
        names: &[&str],
    ) -> BTreeMap<String, String> {
        assign(package, parameters, names, |name| member_name("open", stem(name, &self.prefix)))
    }
}

/// The Terraform name that a token most likely stands for, when its provider is not at hand.
pub fn terraform_type(prefix: &str, token: &str) -> String {
    format!("{prefix}_{}", snake_case(token.rsplit(':').next().unwrap_or(token)))
}

fn stem<'a>(name: &'a str, prefix: &str) -> &'a str {
    name.strip_prefix(prefix).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// A token for each of the Terraform names that `parameters` select.
fn assign(
    package: &str,
    parameters: &Parameters,
    names: &[&str],
    member_for: impl Fn(&str) -> String,
) -> BTreeMap<String, String> {
    let mut taken = BTreeSet::new();
    let names: BTreeSet<&str> = names.iter().copied().collect();
    let token = |name: &str| {
        let member = distinct(member_for(name), &mut taken);
        let mut module = member.clone();
        module.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
        (format!("{package}:index/{module}:{member}"), name.to_owned())
    };
    names.into_iter().filter(|name| parameters.selects(name)).map(token).collect()
}

fn member_name(lead: &str, stem: &str) -> String {
    const DIGITS: [&str; 10] =
        ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];
    let stem = stem.strip_prefix("index").unwrap_or(stem);
    let name: String =
        [lead.to_owned()].into_iter().chain(stem.split(['_', '-']).map(capitalized)).collect();
    match name.chars().next().and_then(|first| first.to_digit(10)) {
        Some(digit) => format!("{}{}", DIGITS[digit as usize], capitalized(&name[1..])),
        None => name,
    }
}

/// Names that differ only in case would collide as files, so later ones get `V2`, `V3` and so on.
fn distinct(name: String, taken: &mut BTreeSet<String>) -> String {
    let mut candidate = name.clone();
    let mut variant = 1;
    while !taken.insert(candidate.to_lowercase()) {
        variant += 1;
        candidate = format!("{name}V{variant}");
    }
    candidate
}
