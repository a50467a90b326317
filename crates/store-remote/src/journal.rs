//! A journal where nothing can be appended: a head that names it, and one object for each append.
//!
//! The head is only ever replaced conditionally, and a piece's name is used once. So a request that
//! arrives late, even a delete, cannot harm the journal of a later run.

use std::io;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::bucket::{Bucket, WIDTH};
use crate::driver::{Cause, Condition, Failure, Object};

const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Head {
    version: u32,
    /// Counts its writes, so that no two have the same content, and with it the same entity tag.
    pub serial: u64,
    /// The name of the lock whose holder last took the stack.
    pub holder: String,
    /// The name that the pieces start with, while there is a journal.
    pub journal: Option<String>,
}

pub(crate) fn head_key(journal: &str) -> String {
    format!("{journal}.head")
}

fn piece_folder(journal: &str) -> String {
    format!("{journal}.pieces")
}

impl Head {
    pub async fn read(bucket: &Bucket, journal: &str) -> io::Result<(Head, Condition)> {
        Head::of(bucket, journal, bucket.get(&head_key(journal)).await?)
    }

    /// With the condition for replacing it.
    pub fn of(
        bucket: &Bucket,
        journal: &str,
        object: Option<Object>,
    ) -> io::Result<(Head, Condition)> {
        let condition = Condition::unchanged(object.as_ref());
        let Some(object) = object else { return Ok((Head::default(), condition)) };
        let name = bucket.locate(&head_key(journal));
        let text = plumb_diag::decode(&name, object.content.into()).map(|decoded| decoded.text);
        let (problem, hint) = match text
            .ok()
            .and_then(|text| serde_json::from_str::<Head>(&text).ok())
        {
            Some(head @ Head { version: VERSION, .. }) => return Ok((head, condition)),
            Some(Head { version: version @ 2.., .. }) => (
                format!("has version {version}, and only {VERSION} is supported"),
                "a newer plumb wrote it; upgrade".to_owned(),
            ),
            _ => (
                "is damaged".to_owned(),
                format!(
                    r#"replace it with {{"version":1,"journal":"NAME"}}, where NAME is what the objects in {} have before their first `_`; if there are none, delete it"#,
                    bucket.locate(&piece_folder(journal))
                ),
            ),
        };
        Err(Failure::new(Cause::Lasting, format!("{name} {problem}")).with_hint(hint).into())
    }

    pub fn next(&self, holder: &str, journal: Option<String>) -> Head {
        Head {
            version: VERSION,
            serial: self.serial.wrapping_add(1),
            holder: holder.to_owned(),
            journal,
        }
    }
}

/// A failed append is repeated with more behind it, so two pieces may start at one offset.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Piece {
    pub journal: String,
    pub offset: u64,
    pub length: usize,
}

impl Piece {
    pub fn key(&self, journal: &str) -> String {
        format!("{}/{}_{:012}_{}", piece_folder(journal), self.journal, self.offset, self.length)
    }

    /// Those of any run, in order.
    pub async fn list(bucket: &Bucket, journal: &str) -> io::Result<Vec<Piece>> {
        let parse = |name: &str| {
            let mut parts = name.splitn(3, '_');
            let (journal, offset) = (parts.next()?.to_owned(), parts.next()?.parse().ok()?);
            Some(Piece { journal, offset, length: parts.next()?.parse().ok()? })
        };
        let entries = bucket.list(&piece_folder(journal)).await?;
        let mut pieces: Vec<_> = entries.iter().filter_map(|entry| parse(&entry.name)).collect();
        pieces.sort();
        Ok(pieces)
    }
}

/// The pieces joined. Where one is missing, the numbers of the lines show it to the reader.
pub(crate) async fn read(bucket: &Bucket, journal: &str) -> io::Result<Option<Vec<u8>>> {
    let Some(name) = Head::read(bucket, journal).await?.0.journal else { return Ok(None) };
    let pieces =
        Piece::list(bucket, journal).await?.into_iter().filter(|piece| piece.journal == name);
    let fetches: Vec<_> = pieces
        .map(|piece| async move {
            io::Result::Ok((bucket.get(&piece.key(journal)).await?, piece.offset))
        })
        .collect();
    let (mut fetched, mut whole, mut end) =
        (stream::iter(fetches).buffered(WIDTH), Vec::new(), 0_u64);
    while let Some((object, offset)) = fetched.try_next().await? {
        let Some(Object { content, .. }) = object else { continue };
        whole.extend_from_slice(
            content.get(end.saturating_sub(offset) as usize..).unwrap_or_default(),
        );
        end = end.max(offset.saturating_add(content.len() as u64));
    }
    Ok(Some(whole))
}
