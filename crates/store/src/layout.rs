//! The keys of a stack's files. Pulumi takes any `.json` beside a checkpoint for a stack and any
//! file in a lock folder for a lock, so what is only ours lives under `.pulumi/plumb`.

use crate::{Compression, StackRef};

pub(crate) const META: &str = ".pulumi/meta.yaml";
pub(crate) const STACKS: &str = ".pulumi/stacks";

impl StackRef {
    fn under(&self, area: &str) -> String {
        match self.project() {
            "" => format!(".pulumi/{area}/{}", self.name()),
            project => format!(".pulumi/{area}/{project}/{}", self.name()),
        }
    }

    pub(crate) fn checkpoint_folder(&self) -> String {
        match self.project() {
            "" => STACKS.into(),
            project => format!("{STACKS}/{project}"),
        }
    }

    pub(crate) fn checkpoint_key(&self, compression: Compression) -> String {
        format!("{}.json{}", self.under("stacks"), compression.extension())
    }

    /// Where a snapshot that fails the integrity rules goes instead of the checkpoint.
    pub(crate) fn rejected_key(&self) -> String {
        format!("{}.json.invalid", self.under("stacks"))
    }

    pub(crate) fn tags_key(&self) -> String {
        format!("{}.pulumi-tags", self.under("stacks"))
    }

    pub(crate) fn lock_folder(&self) -> String {
        format!(".pulumi/locks/{self}")
    }

    pub(crate) fn history_folder(&self) -> String {
        self.under("history")
    }

    pub(crate) fn backup_folder(&self) -> String {
        self.under("backups")
    }

    /// Holds the journal, journals that were set aside, and the scratch folder.
    pub(crate) fn own_folder(&self) -> String {
        self.under("plumb")
    }

    pub(crate) fn journal_key(&self) -> String {
        format!("{}/journal", self.own_folder())
    }

    pub(crate) fn scratch_folder(&self) -> String {
        format!("{}/tmp", self.own_folder())
    }
}

/// The stack name and compression of a checkpoint's file name.
pub(crate) fn split_checkpoint_name(file: &str) -> Option<(&str, Compression)> {
    Compression::ALL.into_iter().find_map(|compression| {
        Some((file.strip_suffix(compression.extension())?.strip_suffix(".json")?, compression))
    })
}

/// Unix nanoseconds, which put history and backups in order.
pub(crate) fn stamp() -> i128 {
    jiff::Timestamp::now().as_nanosecond()
}
