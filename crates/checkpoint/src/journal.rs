//! The journal's lines: `<checksum> <number> <JSON>`. Line 0 is the header; each later one is an
//! entry. The checksum is the first 16 hex digits of the SHA-256 of the rest of the line.

use plumb_diag::Diagnostic;
use plumb_state::{Change, EntryId, JournalEntry, OperationId, SecretsProvider};

use crate::document::content_hash;
use crate::read::{Fault, Parsed, Reader, locate};
use crate::seal::Secrets;
use crate::write::Writer;

const VERSION: usize = 1;
const CHECKSUM_DIGITS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct JournalHeader {
    /// Unique to this journal. The checkpoint that takes its entries in records it.
    pub id: String,
    /// The [`content_hash`] of the checkpoint whose entries and operations the numbers refer to.
    pub base: String,
    /// What encrypts the secrets in the entries.
    pub secrets_provider: Option<SecretsProvider>,
}

/// Numbers and checksums the lines of one journal.
pub struct JournalEncoder {
    next_line: usize,
}

/// As much of a journal as can be trusted.
#[derive(Debug, Default)]
pub struct JournalContents {
    /// `None` if not even the first line is whole.
    pub header: Option<JournalHeader>,
    /// With their secrets sealed.
    pub entries: Vec<JournalEntry>,
    /// Whole lines at the end that fail their checksums, as a power cut may leave them. A last line
    /// that a kill cut short is not counted: nothing was done on the strength of it.
    pub garbled_tail: usize,
    /// Set if the journal goes on beyond `entries`, but cannot be read there.
    pub damage: Option<Diagnostic>,
}

impl JournalEncoder {
    /// Starts a journal by adding its header to `out`.
    pub fn start(header: &JournalHeader, out: &mut Vec<u8>) -> Self {
        let mut encoder = JournalEncoder { next_line: 0 };
        let mut writer = encoder.open_line(Secrets::KeepSealed);
        writer.raw("{").key("version").number(VERSION);
        writer.key("id").string(&header.id);
        writer.key("base").string(&header.base);
        writer.secrets_provider_field(header.secrets_provider.as_ref());
        writer.raw("}");
        encoder.close_line(writer, out);
        encoder
    }

    /// Adds the entry's line to `out`, or nothing if it fails.
    pub fn entry(
        &mut self,
        entry: &JournalEntry,
        secrets: Secrets,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let mut writer = self.open_line(secrets);
        writer.raw("[");
        entry.0.iter().try_for_each(|change| writer.item().change(change))?;
        writer.raw("]");
        self.close_line(writer, out);
        Ok(())
    }

    fn open_line<'a>(&self, secrets: Secrets<'a>) -> Writer<'a> {
        let mut writer = Writer::new(secrets);
        writer.number(self.next_line);
        writer.raw(" ");
        writer
    }

    fn close_line(&mut self, writer: Writer, out: &mut Vec<u8>) {
        out.extend_from_slice(checksum(&writer.out).as_bytes());
        out.push(b' ');
        out.extend_from_slice(&writer.out);
        out.push(b'\n');
        self.next_line += 1;
    }
}

/// Reads the journal in the file called `name`.
pub fn decode_journal(name: &str, bytes: &[u8]) -> JournalContents {
    let mut contents = JournalContents::default();
    let mut lines =
        bytes.split_inclusive(|byte| *byte == b'\n').filter_map(|line| line.strip_suffix(b"\n"));
    for number in 0.. {
        let Some(line) = lines.next() else { break };
        let read = match checked(line) {
            Some(text) => contents.read_line(number, text),
            None if lines.clone().any(|later| checked(later).is_some()) => {
                Err(Fault::new(0, "this line does not match its checksum"))
            }
            None => {
                contents.garbled_tail = 1 + lines.count();
                break;
            }
        };
        if let Err(fault) = read {
            let at_line = Fault { offset: number, ..fault };
            contents.damage = Some(locate(at_line, name, "\n".repeat(number)));
            break;
        }
    }
    contents
}

fn checksum(bytes: &[u8]) -> String {
    let mut hash = content_hash(bytes);
    hash.truncate(CHECKSUM_DIGITS);
    hash
}

/// The line without its checksum, if the two match.
fn checked(line: &[u8]) -> Option<&str> {
    let (expected, rest) = line.split_at_checked(CHECKSUM_DIGITS)?;
    let rest = rest.strip_prefix(b" ").filter(|rest| checksum(rest).as_bytes() == expected)?;
    std::str::from_utf8(rest).ok()
}

impl JournalContents {
    fn read_line(&mut self, number: usize, text: &str) -> Parsed<()> {
        let mut reader = Reader::new(text);
        if reader.count()? != number {
            return Err(Fault::new(0, "lines are missing or out of order here"));
        }
        if number == 0 {
            self.header = Some(reader.journal_header()?);
        } else {
            self.entries.push(JournalEntry(reader.list(Reader::change)?));
        }
        Ok(())
    }
}

impl Writer<'_> {
    /// A list: the name of the change, then its arguments.
    fn change(&mut self, change: &Change) -> Result<(), Diagnostic> {
        match change {
            Change::Begin(operation) => self.raw(r#"["begin","#).operation(operation)?,
            Change::End(id) => self.raw(r#"["end","#).number(id.0),
            Change::Add(state) => self.raw(r#"["add","#).resource(state)?,
            Change::Set(id, state) => {
                self.raw(r#"["set","#).number(id.0);
                self.item().resource(state)?;
            }
            Change::Finish(id) => self.raw(r#"["finish","#).number(id.0),
            Change::Remove(id) => self.raw(r#"["remove","#).number(id.0),
            Change::MarkReplaced(id) => self.raw(r#"["replaced","#).number(id.0),
            Change::MarkDeleted(id) => self.raw(r#"["deleted","#).number(id.0),
            Change::Rename { from, to } => {
                self.raw(r#"["rename","#).string(from.as_str());
                self.item().string(to.as_str());
            }
        }
        self.raw("]");
        Ok(())
    }
}

impl Reader<'_> {
    fn journal_header(&mut self) -> Parsed<JournalHeader> {
        let (mut version, mut id, mut base, mut secrets_provider) = (0, None, None, None);
        let parsed = self.object(|reader, key| match &*key {
            "version" => reader.count().map(|number| version = number),
            "id" => reader.optional_text().map(|text| id = text),
            "base" => reader.optional_text().map(|text| base = text),
            "secrets_providers" => {
                reader.secrets_provider().map(|provider| secrets_provider = provider)
            }
            _ => reader.skip(),
        });
        if version != VERSION {
            return Err(Fault::new(
                0,
                format!("it has version {version}, and only {VERSION} is supported"),
            )
            .with_hint("finish the interrupted run with the release of plumb that started it"));
        }
        parsed?;
        let (id, base) = id.zip(base).ok_or_else(|| Fault::new(0, "the header is incomplete"))?;
        Ok(JournalHeader { id, base, secrets_provider })
    }

    fn change(&mut self) -> Parsed<Change> {
        let name = self.after('[')?.string()?;
        self.after(',')?;
        let change = match &*name {
            "begin" => Change::Begin(self.operation()?),
            "end" => Change::End(OperationId(self.count()?)),
            "add" => Change::Add(self.resource()?),
            "set" => Change::Set(EntryId(self.count()?), self.after(',')?.resource()?),
            "finish" => Change::Finish(EntryId(self.count()?)),
            "remove" => Change::Remove(EntryId(self.count()?)),
            "replaced" => Change::MarkReplaced(EntryId(self.count()?)),
            "deleted" => Change::MarkDeleted(EntryId(self.count()?)),
            "rename" => Change::Rename { from: self.name()?, to: self.after(',')?.name()? },
            _ => return Err(Fault::new(0, format!("unknown change `{name}`"))),
        };
        self.after(']')?;
        Ok(change)
    }
}
