//! What plumb, Pulumi and Terraform store.

use plumb_checkpoint::{Document, Secrets, content_hash, decode, decode_journal, encode_export};
use plumb_diag::SourceFile;
use plumb_schema::{JsonSchema, PackageSchema};
use plumb_state::{Ledger, verify};

use crate::{draw, valid};

const EXPORT: &str = include_str!("samples/export.json");
/// Its lines without their checksums and numbers, which no mutation would get right.
const JOURNAL: &str = include_str!("samples/journal.txt");

fn export() -> Document {
    decode("state", EXPORT.into()).unwrap()
}

#[test]
fn fuzzed_states_lose_nothing_when_they_are_written_again() {
    plumb_fuzz::text(1000, &[EXPORT], |text| {
        let Some(document) = valid(decode("state", text.into())) else { return false };
        let _ = verify(&document.snapshot);
        if let Ok(written) = encode_export(&document, Secrets::KeepSealed) {
            assert_eq!(decode("state", written.into()).unwrap().snapshot, document.snapshot);
        }
        true
    });
}

fn with_checksums(lines: &str) -> String {
    let line = |(number, text)| {
        let line = format!("{number} {text}");
        format!("{} {line}\n", &content_hash(line.as_bytes())[..16])
    };
    lines.lines().enumerate().map(line).collect()
}

#[test]
fn fuzzed_journal_entries_are_replayed_or_refused() {
    let base = export().snapshot;
    plumb_fuzz::text(1500, &[JOURNAL], |text| {
        let journal = decode_journal("journal", with_checksums(text).as_bytes());
        draw(journal.damage.as_slice());
        let mut ledger = Ledger::new(base.clone());
        let replayed = journal.entries.iter().try_for_each(|entry| ledger.apply(entry));
        let _ = verify(&ledger.snapshot());
        replayed.is_ok() && journal.damage.is_none()
    });
}

#[test]
fn fuzzed_journal_bytes_yield_only_a_prefix_of_what_was_written() {
    let whole = with_checksums(JOURNAL);
    let written = decode_journal("journal", whole.as_bytes()).entries;
    plumb_fuzz::bytes(1000, &[&whole], |bytes| {
        let journal = decode_journal("journal", bytes);
        assert!(written.starts_with(&journal.entries));
        journal.damage.is_none()
    });
}

#[test]
fn fuzzed_terraform_states_are_ordered_or_refused() {
    plumb_fuzz::text(1000, &[include_str!("samples/terraform.json")], |text| {
        let state = plumb_tf_state::State::read(&SourceFile::new("state", text));
        let Some(state) = valid(state) else { return false };
        for (index, object) in state.objects.iter().enumerate() {
            assert!(object.provider < state.providers.len());
            assert!(object.dependencies.iter().all(|block| block.iter().all(|it| *it < index)));
        }
        true
    });
}

#[test]
fn fuzzed_package_schemas_are_read_or_refused() {
    plumb_fuzz::text(1000, &[include_str!("samples/schema.json")], |text| {
        let Ok(schema) = JsonSchema::parse(text.into()) else { return false };
        let resources = schema.resource_tokens().iter().all(|it| schema.resource(it).is_ok());
        let functions = schema.function_tokens().iter().all(|it| schema.function(it).is_ok());
        schema.provider().is_ok() && resources && functions
    });
}
