//! A pack's folder as a gzipped tar file. The same files always give the same bytes.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use plumb_limits::Limit;
use regex_lite::Regex;

/// Every run of every stack may have to fetch it, and PostgreSQL holds it in one row.
const MOST_BYTES: u64 = 100 << 20;
/// Only a link that leads back up is deeper.
const DEEPEST: usize = 32;
/// Other hidden files stay behind, since `.env` and `.npmrc` hold credentials.
const HIDDEN_BUT_NEEDED: [&str; 3] = [".node-version", ".nvmrc", ".python-version"];

/// One line of an ignore file, and whether it takes files in again.
type Rule = (Regex, bool);

pub(super) fn pack(folder: &Path) -> io::Result<Vec<u8>> {
    let rules = rules(folder)?;
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::default()));
    let (mut pending, mut total) = (vec![String::new()], 0);
    while let Some(below) = pending.pop() {
        let names = fs_err::read_dir(folder.join(&below))?.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        for name in names.iter().map(|name| name.to_string_lossy()) {
            let (relative, path) = (format!("{below}{name}"), folder.join(&below).join(&*name));
            let relative = if path.is_dir() { relative + "/" } else { relative };
            if is_left_out(&name, &path) || is_ignored(&rules, &relative) {
                continue;
            }
            let found = fs_err::metadata(&path)?;
            total += found.len();
            if total > MOST_BYTES || relative.matches('/').count() > DEEPEST {
                let limits = format!("{} MiB or {DEEPEST} levels", MOST_BYTES >> 20);
                return Err(io::Error::other(format!("at {relative} it exceeds {limits}")));
            }
            if found.is_dir() {
                pending.push(relative);
            } else if found.is_file() {
                let (content, mut header) = (fs_err::read(&path)?, tar::Header::new_gnu());
                header.set_mode(if found.permissions().mode() & 0o100 == 0 {
                    0o644
                } else {
                    0o755
                });
                header.set_size(content.len() as u64);
                header.set_mtime(1);
                archive.append_data(&mut header, &relative, &content[..])?;
            }
        }
    }
    archive.into_inner()?.finish()
}

/// Writes files alone, and none outside `folder`.
pub(super) fn unpack(bytes: &[u8], folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    Limit::new(MOST_BYTES, "a policy pack").visit_tar(GzDecoder::new(bytes), |mut entry| {
        if entry.header().entry_type().is_file() && entry.unpack_in(folder)? {
            return Ok(());
        }
        Err(io::Error::other(format!("{} has no place in it", entry.path()?.display())))
    })
}

/// Dependencies are installed where the pack runs.
fn is_left_out(name: &str, path: &Path) -> bool {
    (name.starts_with('.') && !HIDDEN_BUT_NEEDED.contains(&name))
        || matches!(name, "node_modules" | "__pycache__")
        || path.join("pyvenv.cfg").exists()
}

fn is_ignored(rules: &[Rule], relative: &str) -> bool {
    rules.iter().rfind(|(pattern, _)| pattern.is_match(relative)).is_some_and(|(_, again)| !again)
}

fn rules(folder: &Path) -> io::Result<Vec<Rule>> {
    let mut rules = Vec::new();
    let files = [".npmignore", ".pulumiignore"].map(|name| folder.join(name));
    for path in files.iter().filter(|path| path.is_file()) {
        let name = path.display().to_string();
        let bytes = Limit::SETTINGS.read(path)?;
        let text = plumb_diag::decode(&name, bytes).map_err(io::Error::other)?.text;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if !line.is_empty() && !line.starts_with('#') {
                let unreadable =
                    |_| io::Error::other(format!("{name}:{number}: `{line}` is no pattern"));
                rules.push(rule(line).map_err(unreadable)?);
            }
        }
    }
    Ok(rules)
}

/// As in `.gitignore`. The paths of folders end in `/`.
fn rule(line: &str) -> Result<Rule, regex_lite::Error> {
    let (glob, again) = line.strip_prefix('!').map_or((line, false), |rest| (rest, true));
    let (glob, end) = glob.strip_suffix('/').map_or((glob, "/?"), |rest| (rest, "/"));
    let start = if glob.contains('/') { "^" } else { "(?:^|/)" };
    let (mut rest, mut pattern) = (glob.trim_start_matches('/'), String::new());
    // No group captures: matching costs the pattern's length for each one that does.
    let wildcards =
        [("**/", "(?:.*/)?"), ("**", ".+"), ("*", "[^/]*"), ("?", "[^/]"), ("[!", "[^")];
    while let Some(first) = rest.chars().next() {
        let found = wildcards.iter().find(|(wildcard, _)| rest.starts_with(wildcard));
        let literal = &rest[..first.len_utf8()];
        match found {
            Some((_, meaning)) => pattern += meaning,
            None if matches!(first, '[' | ']' | '-') => pattern += literal,
            None => pattern += &regex_lite::escape(literal),
        }
        rest = &rest[found.map_or(literal.len(), |(wildcard, _)| wildcard.len())..];
    }
    Ok((Regex::new(&format!("{start}{pattern}{end}$"))?, again))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_arrive_byte_for_byte_and_dependencies_credentials_and_ignored_files_stay() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let kept = ["index.ts", "rules/deep/a.bin", "keep.log", "src/build", ".nvmrc"];
        let left = [".env", "node_modules/x.js", "env/pyvenv.cfg", "rules/a.log", "build/out.js"];
        for name in kept.iter().chain(&left) {
            let path = from.path().join(name);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, b"\xff\x00{").unwrap();
        }
        fs_err::write(from.path().join(".pulumiignore"), "# x\r\n*.log\n!keep.log\nbuild/\n")
            .unwrap();
        let bytes = pack(from.path()).unwrap();
        assert_eq!(bytes, pack(from.path()).unwrap());
        unpack(&bytes, to.path()).unwrap();
        for name in kept {
            assert_eq!(fs_err::read(to.path().join(name)).unwrap(), b"\xff\x00{");
        }
        assert_eq!(left.map(|name| to.path().join(name).exists()), [false; 5]);
    }

    #[test]
    fn a_link_that_leads_back_up_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
        assert!(pack(folder.path()).unwrap_err().to_string().contains("32 levels"));
    }

    #[test]
    fn fuzzed_ignore_rules_are_read_or_refused() {
        plumb_fuzz::text(1000, &["!/src/**/[a-c]?.log", "**/build/", "*.[!é]"], |line| {
            rule(line).map(|rule| is_ignored(&[rule], "src/é/b1.log")).is_ok()
        });
    }
}
