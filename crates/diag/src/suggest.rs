/// The candidate that `given` most likely meant. Case, `_` and `-` do not count as differences.
pub fn nearest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let fold = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let given = fold(given);
    let tolerance = (given.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&given, &fold(candidate.as_ref())), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn only_near_names_are_offered() {
        let names = ["byteLength", "keepers", "prefix"];
        assert_eq!(nearest("byte_length", names), Some("byteLength"));
        assert_eq!(nearest("kepers", names), Some("keepers"));
        assert_eq!(nearest("colour", names), None);
    }
}
