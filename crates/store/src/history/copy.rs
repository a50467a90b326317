//! Copies a stack, with its tags and history, into another backend.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use plumb_checkpoint::Document;
use plumb_diag::Diagnostic;

use super::{REQUESTS_AT_ONCE, adopt_name};
use crate::{Backend, Integrity, Result, StackRef, StackWriter};

impl StackWriter {
    /// Makes `name` in `destination` a copy of this stack, whose loaded state is `document`. Secrets
    /// stay sealed. The checkpoint is written last, so the copy exists whole or not at all, and one
    /// that was cut short can be made again. Returns how many updates its history has.
    pub async fn copy_to(
        &self,
        destination: &Backend,
        name: &StackRef,
        mut document: Document,
        integrity: Integrity,
    ) -> Result<usize> {
        if name != self.stack() {
            adopt_name(&mut document, name);
        }
        crate::load::check(name, &document, integrity)?;
        let target = destination.lock_unused(name).await?;
        let copied = self.fill(&target, document).await;
        target.take_notices().into_iter().for_each(|notice| self.notify(notice));
        let released = target.release().await;
        let updates = copied?;
        released.map(|()| updates)
    }

    async fn fill(&self, target: &StackWriter, document: Document) -> Result<usize> {
        let (source, old, new) = (self.backend(), self.stack(), target.stack());
        let (from, to) = (old.history_folder(), new.history_folder());
        let files = source.files(&from).await?;
        let renamed = |file: &str| match file.strip_prefix(&format!("{}-", old.name())) {
            Some(rest) => format!("{}-{rest}", new.name()),
            None => file.to_owned(),
        };
        // What an earlier try copied is kept. Anything else is all that is left of another stack.
        let ours: BTreeSet<_> = files.iter().map(|file| renamed(&file.name)).collect();
        let present: BTreeSet<_> =
            target.backend().files(&to).await?.into_iter().map(|file| file.name).collect();
        if !present.is_subset(&ours) {
            let place = target.backend().blobs.locate(&to);
            let message = format!("{place} holds the history of another stack of this name");
            let hint = "move that folder away, or choose another name with --target";
            return Err(Diagnostic::error(message).with_hint(hint).into());
        }
        let missing = files.iter().filter(|file| !present.contains(&renamed(&file.name)));
        let keys = missing
            .map(|file| (format!("{from}/{}", file.name), format!("{to}/{}", renamed(&file.name))));
        let copies = stream::iter(Vec::from_iter(keys)).map(|(from, to)| async move {
            let gone = || source.failure("read", &from, std::io::ErrorKind::NotFound.into());
            target.lock().put(&to, source.get(&from).await?.ok_or_else(gone)?).await
        });
        copies.buffer_unordered(REQUESTS_AT_ONCE).try_collect::<()>().await?;
        target.set_tags(&source.tags(old).await?).await?;
        target.write(document, None).await?;
        Ok(super::records(&files).len())
    }
}
