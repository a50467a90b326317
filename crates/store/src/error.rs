use std::io;

use plumb_diag::Diagnostic;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct StoreError {
    pub kind: ErrorKind,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The backend has no such stack.
    NotFound,
    AlreadyExists,
    /// Someone else holds the stack's lock, or has cleared ours.
    Locked,
    /// A snapshot breaks the integrity rules.
    Integrity,
    Other,
}

impl StoreError {
    pub(crate) fn new(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        StoreError { kind, diagnostic }
    }

    /// `action` is a verb, and `place` what it failed on.
    pub(crate) fn io(action: &str, place: &str, error: io::Error) -> Self {
        const MAKE_ROOM: &str = "the last good state is kept; make room and run the command again";
        let failure = |cause: &str| Diagnostic::error(format!("cannot {action} {place}: {cause}"));
        // A store that has a hint to give wraps one of ours.
        if let Some(inner) = error.get_ref().and_then(|inner| inner.downcast_ref::<StoreError>()) {
            let mut inner = inner.clone();
            inner.diagnostic.message = failure(&inner.diagnostic.message).message.clone();
            return inner;
        }
        match error.kind() {
            io::ErrorKind::StorageFull => failure("no space left on the disk").with_hint(MAKE_ROOM),
            io::ErrorKind::QuotaExceeded => {
                failure("no space left in the disk quota").with_hint(MAKE_ROOM)
            }
            io::ErrorKind::FileTooLarge => {
                failure("no space left under the file size limit").with_hint(MAKE_ROOM)
            }
            _ => failure(&error.to_string()),
        }
        .into()
    }
}

impl From<Diagnostic> for StoreError {
    fn from(diagnostic: Diagnostic) -> Self {
        StoreError::new(ErrorKind::Other, diagnostic)
    }
}

impl From<StoreError> for Diagnostic {
    fn from(error: StoreError) -> Self {
        error.diagnostic
    }
}

/// One indented line for each item, up to a screenful.
pub(crate) fn itemize(
    items: impl IntoIterator<Item = impl ToString, IntoIter: ExactSizeIterator>,
) -> String {
    const SHOWN: usize = 30;
    let items = items.into_iter();
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    let lines = items.take(SHOWN).map(|item| item.to_string()).chain(more);
    lines.map(|line| format!("\n  {line}")).collect()
}
