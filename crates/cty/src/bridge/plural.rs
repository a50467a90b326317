//! English plurals. Property names depend on them, so the quirks of the bridge's are kept.

pub(super) const IRREGULAR: &[(&str, &str)] = &[
    ("atlas", "atlases"),
    ("cafe", "cafes"),
    ("beef", "beefs"),
    ("corpus", "corpuses"),
    ("foot", "feet"),
    ("genus", "genera"),
    ("goose", "geese"),
    ("graffito", "graffiti"),
    ("hero", "heroes"),
    ("loaf", "loaves"),
    ("money", "monies"),
    ("mythos", "mythoi"),
    ("numen", "numina"),
    ("ox", "oxen"),
    ("penis", "penises"),
    ("potato", "potatoes"),
    ("tooth", "teeth"),
    ("trilby", "trilbys"),
    ("turf", "turfs"),
];

/// Words that end in a lone `s` need no entry here.
const UNCHANGED: &str = "amoyese bison borghese bream buffalo cantus carp chassis cod coitus congoese \
    djinn eland elk equipment faroese flounder foochowese genevese genoese gilbertese graffiti \
    hottentotese information kiplingese kongoese lucchese mackerel maltese moose nankingese nexus \
    niasese pekingese people piedmontese pistoiese portuguese rice salmon sarawakese shavese swine \
    trout tuna vermontese wenchowese whiting wildebeest yengeese";

const UNCHANGED_ENDINGS: &[&str] =
    &["media", "nese", "rese", "lese", "mese", "deer", "fish", "pox", "sheep"];

/// Endings, how many letters they lose, and what they gain. The first match wins.
const RULES: &[(&[&str], usize, &str)] = &[
    (&["quiz"], 0, "zes"),
    (&["mouse", "louse"], 4, "ice"),
    (&["matrix", "matrex", "vertix", "vertex", "indix", "index"], 2, "ices"),
    (&["x", "ch", "ss", "sh"], 0, "es"),
    (&["quy"], 1, "ies"),
    (&["ay", "ey", "iy", "oy", "uy", "yy", "ffe"], 0, "s"),
    (&["y"], 1, "ies"),
    // The bridge's rule for this ending expands to nothing.
    (&["hive"], 4, ""),
    (&["fe"], 2, "ves"),
    (&["lf", "rf", "ef"], 1, "ves"),
    (&["sis", "axis", "testis"], 2, "es"),
    (&["tum", "ium"], 2, "a"),
    (&["person"], 5, "eople"),
    (&["man"], 2, "en"),
    (&["child"], 0, "ren"),
    (&["buffalo", "tomato"], 0, "es"),
    (&["alumnus", "bacillus", "cactus", "focus", "fungus", "nucleus"], 2, "i"),
    (&["radius", "stimulus", "syllabus", "terminus", "virus"], 2, "i"),
    (&["us", "alias"], 0, "es"),
    (&["s"], 0, ""),
];

/// The plural of a Terraform name, which is in lower case.
pub(super) fn plural(name: &str) -> String {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if let Some((_, plural)) = IRREGULAR.iter().find(|(word, _)| *word == name) {
        return (*plural).to_owned();
    }
    if ends_in(UNCHANGED_ENDINGS) || UNCHANGED.split(' ').any(|word| word == name) {
        return name.to_owned();
    }
    match RULES.iter().find(|(endings, lost, _)| ends_in(endings) && name.len() > *lost) {
        Some((_, lost, gained)) => format!("{}{gained}", &name[..name.len() - lost]),
        None => format!("{name}s"),
    }
}
