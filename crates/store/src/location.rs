//! From a backend URL to the store behind it.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_diag::Diagnostic;

use crate::local::LocalFiles;
use crate::{BlobStore, Options, StoreError};

const USE_A_FOLDER: &str = "name a folder, as in `file://~` or `file://./state`";
const SCHEMES: &str = "name a folder, as in `file://~` or `file://./state`, or use `s3://`, `gs://`, `azblob://` or `postgres://`";

pub(crate) fn open(url: &str, options: &Options) -> Result<Arc<dyn BlobStore>, Diagnostic> {
    // The rest of a URL may hold a password, so messages name only its scheme.
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    match scheme {
        "file" => Ok(Arc::new(LocalFiles::new(folder(rest, options)?))),
        "s3" | "gs" | "azblob" | "postgres" => {
            Err(Diagnostic::error(format!("`{scheme}://` backends are not on this machine"))
                .with_hint(
                    "open the store with plumb-store-remote, and pass it to `Backend::over`",
                ))
        }
        "http" | "https" => Err(pulumi_cloud()),
        "" if url.contains("pulumi.com") => Err(pulumi_cloud()),
        "" => Err(Diagnostic::error("the backend URL has no scheme").with_hint(SCHEMES)),
        _ => {
            Err(Diagnostic::error(format!("unknown kind of backend `{scheme}://`"))
                .with_hint(SCHEMES))
        }
    }
}

fn pulumi_cloud() -> Diagnostic {
    Diagnostic::error("Pulumi Cloud is not a backend of plumb").with_hint(
        "to move a stack over, run `pulumi stack export --show-secrets --file stack.json`, then `plumb login file://~`, `plumb stack init` and `plumb stack import --file stack.json`",
    )
}

/// The folder, and whether it may be missing.
fn parse(location: &str, options: &Options) -> Result<(PathBuf, bool), Diagnostic> {
    let (path, query) = location.split_once('?').unwrap_or((location, ""));
    let mut create = options.create;
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        match parameter.split_once('=').unwrap_or((parameter, "")) {
            ("create_dir", value) => create |= !value.is_empty(),
            // These turn off Pulumi's use of the system's temporary folder and of sidecars. We use neither.
            ("no_tmp_dir", _) | ("metadata", "skip") => {}
            (name, _) => {
                return Err(Diagnostic::error(format!(
                    "`file://` backends have no option `{name}`"
                ))
                .with_hint("remove it from the backend URL"));
            }
        }
    }
    Ok((resolve(path, options)?, create))
}

fn folder(location: &str, options: &Options) -> Result<PathBuf, Diagnostic> {
    let (root, create) = parse(location, options)?;
    let place = root.display().to_string();
    match std::fs::metadata(&root) {
        Ok(found) if found.is_dir() => Ok(root),
        Ok(_) => {
            Err(Diagnostic::error(format!("unable to open state directory {place}: it is a file"))
                .with_hint(USE_A_FOLDER))
        }
        // The first write creates it.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound && create => Ok(root),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Diagnostic::error(
            format!("unable to open state directory {place}: it does not exist"),
        )
        .with_hint("check the backend URL, or create the folder")),
        Err(error) => Err(StoreError::io("open", &place, error).into()),
    }
}

fn resolve(path: &str, options: &Options) -> Result<PathBuf, Diagnostic> {
    // Pulumi decodes the path as a URL's, so `file://my%20state` is the folder `my state`.
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let root = match decoded.strip_prefix('~') {
        None => options.working_dir.join(&*decoded),
        Some(rest) if rest.is_empty() || rest.starts_with('/') => (options.home.as_ref())
            .ok_or_else(|| {
                Diagnostic::error("cannot resolve `file://~`: the home folder is not known")
                    .with_hint("set HOME")
            })?
            .join(rest.trim_start_matches('/')),
        Some(_) => {
            return Err(Diagnostic::error(format!(
                "cannot resolve `file://{path}`: only `~` and `~/…` stand for a home folder"
            )));
        }
    };
    std::path::absolute(&root).map_err(|error| StoreError::io("resolve", path, error).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate(url: &str) -> Result<String, String> {
        let (home, working_dir) = (Some("/home/ada".into()), "/projects/demo".into());
        let options = Options { home, working_dir, create: true, ..Options::default() };
        open(url, &options).map(|store| store.locate("k")).map_err(|error| error.to_string())
    }

    #[test]
    fn home_and_relative_paths_are_resolved() {
        assert_eq!(locate("file://~").unwrap(), "/home/ada/k");
        assert_eq!(locate("file://~/my%20state?no_tmp_dir=true").unwrap(), "/home/ada/my state/k");
        assert_eq!(locate("file://./state").unwrap(), "/projects/demo/state/k");
        assert_eq!(locate("file:///var/state").unwrap(), "/var/state/k");
    }

    #[test]
    fn other_backends_are_refused_without_showing_their_passwords() {
        assert!(locate("https://api.pulumi.com").unwrap_err().contains("--show-secrets"));
        let error = locate("postgres://ada:quince@db/state").unwrap_err();
        assert!(error.contains("`postgres://`") && !error.contains("quince"), "{error}");
        assert!(locate("file://~?region=x").unwrap_err().contains("`region`"));
    }

    #[test]
    fn fuzzed_folder_urls_give_an_absolute_path_or_are_refused() {
        let (home, working_dir) = (Some("/home/ada".into()), "/projects/demo".into());
        let options = Options { home, working_dir, ..Options::default() };
        plumb_fuzz::text(3000, &["~/my%20state?create_dir=1&metadata=skip", "./a/b"], |text| {
            parse(text, &options).inspect(|(root, _)| assert!(root.is_absolute())).is_ok()
        });
    }
}
