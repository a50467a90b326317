use plumb_checkpoint::{JournalEncoder, JournalHeader, Secrets, content_hash, decode_journal};
use plumb_state::{
    Change, EntryId, JournalEntry, OperationId, OperationKind, PendingOperation, SecretsProvider,
};
use plumb_value::Value;

use crate::{ROOT, resource, sealer};

fn header() -> JournalHeader {
    let secrets_provider = Some(SecretsProvider {
        kind: "passphrase".into(),
        state: serde_json::json!({"salt": "s"}),
    });
    JournalHeader { id: "run".into(), base: "hash".into(), secrets_provider }
}

fn entries() -> Vec<JournalEntry> {
    let state = resource("two\nlines", &[("a", "é".into())]);
    let begin =
        Change::Begin(PendingOperation { kind: OperationKind::Creating, resource: state.clone() });
    let rename = Change::Rename { from: state.urn.clone(), to: ROOT.parse().unwrap() };
    [
        vec![begin],
        vec![Change::End(OperationId(0)), Change::Add(state.clone())],
        vec![
            Change::Set(EntryId(1), state),
            Change::Finish(EntryId(2)),
            Change::Remove(EntryId(3)),
        ],
        vec![Change::MarkReplaced(EntryId(4)), Change::MarkDeleted(EntryId(5)), rename],
    ]
    .map(JournalEntry)
    .into()
}

fn encode(entries: &[JournalEntry]) -> Vec<u8> {
    let (mut bytes, sealer) = (Vec::new(), sealer());
    let mut encoder = JournalEncoder::start(&header(), &mut bytes);
    entries
        .iter()
        .for_each(|entry| encoder.entry(entry, Secrets::Seal(&sealer), &mut bytes).unwrap());
    bytes
}

fn lines() -> Vec<Vec<u8>> {
    encode(&entries()).split_inclusive(|byte| *byte == b'\n').map(Vec::from).collect()
}

#[test]
fn a_journal_cut_anywhere_gives_its_whole_lines() {
    let (bytes, entries) = (encode(&entries()), entries());
    for end in 0..=bytes.len() {
        let whole = bytes[..end].iter().filter(|byte| **byte == b'\n').count();
        let contents = decode_journal("journal", &bytes[..end]);
        assert_eq!((contents.damage, contents.garbled_tail), (None, 0));
        assert_eq!(contents.header, (whole > 0).then(header));
        assert_eq!(contents.entries, entries[..whole.saturating_sub(1)]);
    }
}

#[test]
fn any_changed_byte_in_the_middle_is_damage_at_its_line() {
    for position in 0..lines()[2].len() {
        let mut lines = lines();
        lines[2][position] ^= 1;
        let contents = decode_journal("journal", &lines.concat());
        assert_eq!(contents.entries, entries()[..1]);
        assert!(contents.damage.unwrap().to_string().starts_with("journal:3:1: "));
    }
}

#[test]
fn a_missing_line_is_damage() {
    let mut lines = lines();
    lines.remove(2);
    assert!(decode_journal("journal", &lines.concat()).damage.unwrap().message.contains("missing"));
}

#[test]
fn garbage_at_the_end_is_dropped_and_counted() {
    let contents =
        decode_journal("journal", &[encode(&entries()), b"\0\0\0\n\xff\n\0".into()].concat());
    assert_eq!((contents.entries, contents.garbled_tail, contents.damage), (entries(), 2, None));
}

#[test]
fn a_later_version_is_refused() {
    let line = r#"0 {"version":2,"id":["new"]}"#;
    let contents = decode_journal(
        "journal",
        format!("{} {line}\n", &content_hash(line.as_bytes())[..16]).as_bytes(),
    );
    assert!(contents.damage.unwrap().message.contains("version 2"));
}

#[test]
fn secrets_are_encrypted() {
    let bytes = encode(&[JournalEntry(vec![Change::Add(resource(
        "a",
        &[("s", Value::from("quince").into_secret())],
    ))])]);
    assert!(!String::from_utf8_lossy(&bytes).contains("quince"));
    let contents = decode_journal("journal", &bytes);
    assert!(
        matches!(&contents.entries[0].0[0], Change::Add(state) if matches!(state.outputs["s"], Value::Sealed(_)))
    );
}
