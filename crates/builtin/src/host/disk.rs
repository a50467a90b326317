//! What files and directories share: paths, modes, and the parents made for them.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plumb_diag::Diagnostic;
use plumb_model::{Diff, ReadPurpose, ReadRequest, RemoteObject};
use plumb_value::{MASK, PropertyMap, PropertyPath, Value};

use crate::change::{Comparison, given, is_secret, text};
use crate::random;
use crate::schema::invalid;

/// The output that counts the parent directories that plumb made on the way to the path.
pub(super) const MADE_PARENTS: &str = "__madeParents";

pub(super) struct Disk {
    project_dir: PathBuf,
    /// Directories known to have been made only to hold something. They go once they are empty.
    made_parents: Mutex<BTreeSet<PathBuf>>,
}

/// Where a resource's `path` leads.
pub(super) struct Place<'a> {
    pub written: &'a str,
    secret: bool,
    /// Absolute, with the links among its parents followed. A link at its end never is.
    pub real: PathBuf,
}

impl Disk {
    pub fn new(project_dir: &Path) -> Self {
        let project_dir = fs::canonicalize(project_dir).unwrap_or_else(|_| project_dir.to_owned());
        Disk { project_dir, made_parents: Mutex::default() }
    }

    pub fn place<'a>(&self, properties: &'a PropertyMap) -> Result<Place<'a>, Diagnostic> {
        let written = text(properties, "path").filter(|path| !path.is_empty());
        let written = written.ok_or_else(|| invalid("path", "is required"))?;
        Ok(Place { written, secret: is_secret(properties, "path"), real: self.resolve(written) })
    }

    fn resolve(&self, written: &str) -> PathBuf {
        let path = self.project_dir.join(written);
        let resolved = path.ancestors().skip(1).find_map(|ancestor| {
            let real = if ancestor == self.project_dir {
                ancestor.to_owned()
            } else {
                fs::canonicalize(ancestor).ok()?
            };
            Some(real.join(path.strip_prefix(ancestor).ok()?))
        });
        tidy(&resolved.unwrap_or(path))
    }

    /// Where the place really is, if a link leads there.
    pub fn link_target(&self, place: &Place<'_>) -> Option<Value> {
        (place.real != tidy(&self.project_dir.join(place.written))).then(|| {
            let target = place.real.strip_prefix(&self.project_dir).unwrap_or(&place.real);
            Value::from(&*target.to_string_lossy()).secret_if(place.secret)
        })
    }

    /// Another place replaces. Another spelling of the place or of the mode changes nothing.
    pub fn diff(&self, old: &PropertyMap, new: &PropertyMap, updated: &[&str]) -> Diff {
        let mut comparison = Comparison::new(old, new);
        let paths = text(old, "path").zip(text(new, "path"));
        let same_place =
            paths.is_some_and(|(old, new)| old == new || self.resolve(old) == self.resolve(new));
        // A route through other links is recorded, since the old one may be about to go.
        let same_route =
            paths.is_some_and(|(old, new)| tidy(Path::new(old)) == tidy(Path::new(new)));
        if !(same_place && same_route && is_secret(old, "path") == is_secret(new, "path")) {
            comparison.record("path", !same_place);
        }
        if given(new, "mode").is_some() && (mode(new).is_none() || mode(new) != mode(old)) {
            comparison.record("mode", false);
        }
        updated.iter().for_each(|key| comparison.update_on(key));
        Diff { delete_before_replace: same_place, ..comparison.finish() }
    }

    /// Runs `make`, with the missing parents made first. Also gives the outputs to record.
    pub fn with_parents<T>(
        &self,
        place: &Place<'_>,
        make: impl Fn() -> io::Result<T>,
    ) -> io::Result<(T, PropertyMap)> {
        let first_try = make();
        // Held to the end, so that no delete takes the new parents away while they are empty.
        let mut made = self.made_parents();
        let result = match first_try {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                make_parents(&place.real, &mut made).and_then(|()| make())
            }
            other => other,
        };
        let count =
            place.real.ancestors().skip(1).take_while(|parent| made.contains(*parent)).count();
        if result.is_err() {
            remove_parents(&place.real, &mut made);
        }
        let record = (count > 0).then(|| (MADE_PARENTS.to_owned(), Value::from(count as i64)));
        Ok((result?, record.into_iter().collect()))
    }

    /// After a delete: removes the parents that were made for it, as far as they are empty.
    pub fn release_parents(&self, place: &Place<'_>, outputs: &PropertyMap) {
        let count = outputs
            .get(MADE_PARENTS)
            .and_then(|count| count.as_number()?.as_i64()?.try_into().ok());
        let mut made = self.made_parents();
        made.extend(place.real.ancestors().skip(1).take(count.unwrap_or(0)).map(Path::to_owned));
        remove_parents(&place.real, &mut made);
    }

    pub fn made_parents(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.made_parents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn make_parents(path: &Path, made: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = path
        .ancestors()
        .skip(1)
        .take_while(|parent| fs::symlink_metadata(parent).is_err())
        .collect();
    for parent in missing.into_iter().rev() {
        match fs::create_dir(parent) {
            Ok(()) => _ = made.insert(parent.to_owned()),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn remove_parents(path: &Path, made: &mut BTreeSet<PathBuf>) {
    for parent in path.ancestors().skip(1) {
        if !made.contains(parent) || fs::remove_dir(parent).is_err() {
            return;
        }
        made.remove(parent);
    }
}

/// Drops `.`, doubled slashes and what `..` cancels, without asking the disk.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            _ => tidied.push(component),
        }
    }
    tidied
}

impl Place<'_> {
    /// What is there, itself and not what it links to.
    pub fn inspect(&self) -> Result<Option<Metadata>, Diagnostic> {
        match fs::symlink_metadata(&self.real) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(self.failure("look at", &error)),
        }
    }

    pub fn confirm_absent(&self) -> Result<(), Diagnostic> {
        self.inspect()?.map_or(Ok(()), |_| Err(self.occupied()))
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        fs::set_permissions(&self.real, Permissions::from_mode(mode))
    }

    /// The path, so that it can be imported again. An ID is never secret.
    pub fn id(&self) -> Result<String, Diagnostic> {
        if self.secret { random::id() } else { Ok(self.written.to_owned()) }
    }

    pub fn shown(&self) -> &str {
        if self.secret { MASK } else { self.written }
    }

    pub fn problem(&self, cause: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` {cause}", self.shown())).for_path(PropertyPath::key("path"))
    }

    pub fn occupied(&self) -> Diagnostic {
        self.problem("already exists, and plumb does not overwrite what this resource did not create").with_hint(
            "adopt it with the `import` option or move it away; if you renamed the resource, add its old name to `aliases`",
        )
    }

    /// Something else has taken the place of what the resource made.
    pub fn usurped(&self, kind: &str) -> Diagnostic {
        self.problem(&format!(
            "is no longer the {kind} that this resource made, so it was left alone"
        ))
    }

    pub fn failure(&self, verb: &str, error: &io::Error) -> Diagnostic {
        let mut problem =
            Diagnostic::error(format!("could not {verb} `{}`: {error}", self.shown()));
        problem.hint = match error.kind() {
            ErrorKind::AlreadyExists => return self.occupied(),
            ErrorKind::NotADirectory => Some("one of its parents is a file".into()),
            ErrorKind::DirectoryNotEmpty => Some(
                "plumb deletes only what it made: move the rest away, or set `retainOnDelete`"
                    .into(),
            ),
            _ => None,
        };
        problem.for_path(PropertyPath::key("path"))
    }
}

pub(super) fn check(inputs: &PropertyMap) -> Vec<Diagnostic> {
    let is_bytes = |key| matches!(inputs.get(key).map(Value::reveal), Some(Value::Bytes(_)));
    let bad_path = is_bytes("path")
        || text(inputs, "path").is_some_and(|path| path.is_empty() || path.contains('\0'));
    let bad_mode = is_bytes("mode") || (text(inputs, "mode").is_some() && mode(inputs).is_none());
    let path = bad_path
        .then(|| invalid("path", "must be text that is not empty and has no NUL character"));
    let mode = bad_mode.then(|| {
        invalid("mode", "must be three or four octal digits")
            .with_hint("write a string such as \"0644\"")
    });
    path.into_iter().chain(mode).collect()
}

pub(super) fn mode(properties: &PropertyMap) -> Option<u32> {
    let digits =
        text(properties, "mode").filter(|digits| digits.len() >= 3 && !digits.starts_with('+'))?;
    u32::from_str_radix(digits, 8).ok().filter(|mode| *mode <= 0o7777)
}

pub(super) fn mode_of(metadata: &Metadata) -> u32 {
    metadata.permissions().mode() & 0o7777
}

/// The properties that a read starts from, and the inputs that they stand for.
pub(super) struct Expected {
    pub outputs: PropertyMap,
    inputs: PropertyMap,
}

impl Expected {
    pub fn of_create(inputs: &PropertyMap) -> Self {
        Expected { outputs: inputs.clone(), inputs: inputs.clone() }
    }

    /// Of a stranger only the path is known, and its `others` are all to be read.
    pub fn of_read(request: &ReadRequest, others: &[&str]) -> Self {
        let inputs = PropertyMap::clone(&request.inputs);
        match request.purpose {
            ReadPurpose::Refresh if request.outputs.contains_key("path") => {
                Expected { outputs: PropertyMap::clone(&request.outputs), inputs }
            }
            ReadPurpose::Refresh => Expected::of_create(&inputs),
            ReadPurpose::Import | ReadPurpose::External => {
                let blanks = others.iter().map(|key| ((*key).to_owned(), "".into()));
                Expected::of_create(
                    &blanks.chain([("path".into(), request.id.as_str().into())]).collect(),
                )
            }
        }
    }

    /// Records what the disk has. It is as secret as what it replaces.
    pub fn correct(&mut self, key: &str, actual: Value) {
        let actual =
            actual.secret_if(is_secret(&self.outputs, key) || is_secret(&self.inputs, key));
        self.inputs.insert(key.into(), actual.clone());
        self.outputs.insert(key.into(), actual);
    }

    /// A mode that the program does not set is not its business.
    pub fn finish(mut self, id: String, metadata: &Metadata) -> RemoteObject {
        if given(&self.inputs, "mode").is_some() && mode(&self.outputs) != Some(mode_of(metadata)) {
            self.correct("mode", format!("{:04o}", mode_of(metadata)).into());
        }
        RemoteObject {
            id: Some(id),
            inputs: Some(self.inputs),
            outputs: self.outputs,
            ..RemoteObject::default()
        }
    }
}
