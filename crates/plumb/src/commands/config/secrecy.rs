//! Guesses whether a value that is about to be stored in the clear is a secret.
//!
//! The key names and thresholds are Pulumi's. It scores with dictionaries; we count what is shaped
//! like a word as one cheap guess, and so lean towards letting a value through.

use plumb_project::ConfigKey;

const SUSPECT_NAMES: [&str; 4] = ["pass", "pwd", "secret", "token"];
const CHARACTERS_JUDGED: usize = 16;
const BITS_OF_A_WORD: f64 = 9.0;

pub fn looks_like_a_secret(key: &ConfigKey, value: &str) -> bool {
    let name = key.pretty(key.namespace()).to_lowercase();
    let start: Vec<char> = value.chars().take(CHARACTERS_JUDGED).collect();
    if !SUSPECT_NAMES.iter().any(|word| name.contains(word))
        || start.iter().all(char::is_ascii_digit)
    {
        return false;
    }
    // A capital starts a new run, unless it follows one.
    let runs = start.chunk_by(|a, b| {
        (a.is_alphabetic() && (b.is_lowercase() || (a.is_uppercase() && b.is_uppercase())))
            || (a.is_numeric() && b.is_numeric())
    });
    let bits: f64 = runs.map(bits_of).sum();
    bits >= 40.0 && bits / start.len() as f64 >= 3.0
}

fn bits_of(run: &[char]) -> f64 {
    let is_vowel = |c: &char| "aeiouy".contains(c.to_ascii_lowercase());
    let is_word = run.len() >= 3
        && run.iter().any(|c| is_vowel(c) && !c.eq_ignore_ascii_case(&'y'))
        && run.split(is_vowel).all(|consonants| consonants.len() <= 4);
    let per_character = match run {
        [first, ..] if first.is_alphabetic() && is_word && run.len() <= 12 => {
            return BITS_OF_A_WORD;
        }
        [first, _, ..] if first.is_numeric() => 3.3,
        ['-' | '_' | '/' | '.' | ':' | ' '] => 1.0,
        _ => 5.7,
    };
    per_character * run.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(name: &str, value: &str) -> bool {
        looks_like_a_secret(&ConfigKey::parse_path(name, "secrets").unwrap(), value)
    }

    #[test]
    fn random_text_under_a_suspect_name_is_flagged() {
        for value in [
            "1415fc1f4eaeb5e096ee58c1480016638fff29bf",
            "Zx9!qLm2#Vw8",
            "Xk3jP9qL",
            "qzjxkvwpfhgmbtrd",
            "550e8400-e29b-41d4",
            "dGhpcyBpcyBhIHRlc3Q=",
        ] {
            assert!(flagged("apiToken", value) && flagged("db.Password", value), "{value}");
            assert!(!flagged("commit", value), "{value}");
        }
    }

    #[test]
    fn what_pulumi_lets_through_is_let_through() {
        for value in [
            "",
            "hunter2",
            "true",
            "password123",
            "my-secret-name",
            "prod/database/password",
            "Xk3jP9",
            "correct horse battery",
            "DatabasePassword",
            "DB_PASSWORD_NAME",
            "8837261950473829",
            "us-east-1",
            "myAppSecret2024",
        ] {
            assert!(!flagged("secretName", value), "{value}");
        }
    }
}
