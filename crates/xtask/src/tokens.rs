//! Keeps API tokens, as in a saved `curl` command, out of the repository.

use std::path::Path;
use std::process::Command;

use plumb_testkit::tools::repository;

use crate::Result;

/// An authorization scheme and then something too long for a test's stand-in.
const PATTERN: &str = "(bearer|apikey) +[a-z0-9._~+/|=-]{32,}";

pub fn run() -> Result<()> {
    search(&repository())
}

fn search(checkout: &Path) -> Result<()> {
    let mut git = Command::new("git");
    let found = git.args(["grep", "-liE", PATTERN]).current_dir(checkout).output()?;
    let files = String::from_utf8_lossy(&found.stdout);
    match found.status.code() {
        Some(1) => Ok(()),
        Some(0) => Err(format!(
            "these files hold a token, which must be rotated, since git's history keeps it:\n{files}"
        )
        .into()),
        _ => Err(format!("git grep failed: {}", String::from_utf8_lossy(&found.stderr)).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tracked_token_is_named_by_its_file_and_not_shown() {
        let checkout = tempfile::tempdir().unwrap();
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            assert!(git.args(arguments).current_dir(&checkout).status().unwrap().success());
        };
        let token = "ab1".repeat(12);
        std::fs::write(checkout.path().join("saved.sh"), format!("curl -H 'Bearer {token}'"))
            .unwrap();
        git(&["init", "--quiet"]);
        search(checkout.path()).unwrap();
        git(&["add", "saved.sh"]);
        let error = search(checkout.path()).unwrap_err().to_string();
        assert!(error.contains("rotated") && error.contains("saved.sh") && !error.contains(&token));
    }
}
