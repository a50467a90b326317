//! English singulars. The names of object types depend on them, so the bridge's quirks are kept.

use super::plural;

/// Whole words, beside the reverse of the irregular plurals.
const IRREGULAR: &[(&str, &str)] = &[
    ("cookie", "cookies"),
    ("curve", "curves"),
    ("foe", "foes"),
    ("genie", "genies"),
    ("mongoose", "mongooses"),
    ("niche", "niches"),
    ("testis", "testes"),
    ("wave", "waves"),
];

const UNCHANGED: &str = "breeches britches chassis clippers contretemps corps debris diabetes \
    gallows headquarters herpes hijinks innings jackanapes mews mumps pincers pliers proceedings \
    rabies rhinoceros scissors shears siemens species trousers";

/// Endings, how many letters they lose, and what they gain. The first match wins.
const RULES: &[(&[&str], usize, &str)] = &[
    (&["ss", "media", "measles", "ois", "alias", "series", "news"], 0, ""),
    (&["menus", "shoes", "slaves", "ouses", "auses", "caches", "movies", "tives"], 1, ""),
    (&["quizzes", "children"], 3, ""),
    (&["matrices"], 4, "ix"),
    (&["vertices", "indices"], 4, "ex"),
    (&["alumni", "bacilli", "cacti", "foci", "fungi", "nuclei", "radii"], 1, "us"),
    (&["stimuli", "syllabi", "termini", "viri", "virii"], 1, "us"),
    (&["faxes", "taxes", "waxes"], 2, ""),
    (&["crises", "axes", "testes"], 2, "is"),
    (&["aliases", "oes", "uses", "xes", "ches", "sses", "shes"], 2, ""),
    (&["mice", "lice"], 3, "ouse"),
    (&["quies"], 3, "y"),
    (&["aies", "eies", "iies", "oies", "uies", "yies", "fves", "oves", "eaus"], 1, ""),
    (&["ies"], 3, "y"),
    (&["lves", "rves", "eves"], 3, "f"),
    (&["ves"], 3, "fe"),
    (&["analyses", "diagnoses", "prognoses", "synopses", "theses"], 2, "is"),
    (&["ta", "ia"], 1, "um"),
    (&["people"], 5, "erson"),
    (&["men"], 2, "an"),
    (&["us"], 0, ""),
    (&["s"], 1, ""),
];

/// The singular of a property's name, which is in camel case.
pub(super) fn singular(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let mut irregular = IRREGULAR.iter().chain(plural::IRREGULAR).chain(&[("basis", "bases")]);
    if let Some((word, _)) = irregular.find(|(_, plural)| *plural == lower) {
        return (*word).to_owned();
    }
    if UNCHANGED.split(' ').any(|word| word == lower) {
        return name.to_owned();
    }
    let fits = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    match RULES.iter().find(|(endings, lost, _)| fits(endings) && name.len() > *lost) {
        Some((_, lost, gained)) => format!("{}{gained}", &name[..name.len() - lost]),
        None => name.to_owned(),
    }
}
