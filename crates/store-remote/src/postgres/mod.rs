//! PostgreSQL, with one row of Pulumi's table for each object.

mod options;
mod session;
mod tls;

use std::time::Duration;

use async_trait::async_trait;
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use plumb_credentials::Environment;
use plumb_diag::Diagnostic;
use tokio_postgres::Row;

use self::session::{Session, Task};
use crate::address::Address;
use crate::driver::{Cause, Condition, Driver, Failure, Object, Outcome, Page, Put};

/// Each write gives a row another `xmin`. The time guards against its wrapping around.
const VERSION: &str = "xmin::text || '@' || extract(epoch FROM updated_at)::text";
/// How often a holder takes its advisory lock again, which a lost connection will have released.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// For how many heartbeats an advisory lock must stay free before its holder counts as gone.
const MISSED_HEARTBEATS: u32 = 5;

pub(crate) struct Table {
    session: Session,
    /// Checked to need no escapes, and in the lower case that Pulumi's unquoted name has.
    name: String,
}

impl Table {
    pub fn new(
        mut address: Address,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        let name =
            address.take("table").unwrap_or_else(|| "pulumi_state".into()).to_ascii_lowercase();
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            || name.starts_with(|c: char| c.is_ascii_digit())
        {
            return Err(Diagnostic::error(
                "the option `table` must be a name of letters, digits and underscores",
            )
            .with_hint("`search_path` chooses its schema"));
        }
        let (config, tls) = options::connection(&mut address, environment)?;
        address.finish()?;
        Ok(Table { session: Session::new(config, tls.connector()?, timeout), name })
    }

    /// Until the first write there is no table, which reads like an empty one.
    async fn rows(&self, statement: &str, parameters: &[&str]) -> Outcome<Vec<Row>> {
        Ok(self.session.query(statement, parameters).await?.unwrap_or_default())
    }

    async fn create(&self) -> Outcome<()> {
        let name = &self.name;
        let columns = "key TEXT PRIMARY KEY, data JSON NOT NULL, updated_at TIMESTAMPTZ NOT NULL DEFAULT now()";
        self.rows(&format!(r#"CREATE TABLE IF NOT EXISTS "{name}" ({columns})"#), &[]).await?;
        let index = format!(
            r#"CREATE INDEX IF NOT EXISTS "{name}_key_prefix_idx" ON "{name}" (key text_pattern_ops)"#
        );
        self.rows(&index, &[]).await.map(drop)
    }
}

#[async_trait]
impl Driver for Table {
    async fn get(&self, key: &str) -> Outcome<Option<Object>> {
        let statement =
            format!(r#"SELECT data->>'data', {VERSION} FROM "{}" WHERE key = $1"#, self.name);
        let Some(row) = self.rows(&statement, &[key]).await?.pop() else { return Ok(None) };
        let content =
            row.try_get::<_, &str>(0).ok().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let content = content.ok_or_else(|| {
            Failure::new(Cause::Lasting, r#"its row does not hold {"data": BASE64}"#)
        })?;
        Ok(Some(Object { content: content.into(), version: row.try_get(1)? }))
    }

    async fn list(&self, folder: &str, _: Option<&str>) -> Outcome<Page> {
        // These operators compare bytes and use Pulumi's index. `0` is the character after `/`.
        let statement = format!(
            r#"SELECT split_part(rest, '/', 1), strpos(rest, '/') > 0, (extract(epoch FROM max(updated_at)) * 1000000)::bigint
               FROM (SELECT substr(key, length($1) + 1) AS rest, updated_at FROM "{}" WHERE key ~>=~ $1 AND key ~<~ $2) AS below
               GROUP BY 1, 2"#,
            self.name
        );
        let (end, mut page) =
            (format!("{}0", folder.strip_suffix('/').unwrap_or(folder)), Page::default());
        for row in self.rows(&statement, &[folder, &end]).await? {
            let modified = jiff::Timestamp::from_microsecond(row.try_get(2)?).unwrap_or_default();
            let is_folder: bool = row.try_get(1)?;
            page.add("", row.try_get(0)?, (!is_folder).then_some(modified));
        }
        Ok(page)
    }

    async fn put(&self, key: &str, content: Bytes, condition: &Condition) -> Outcome<Put> {
        let (name, data) =
            (&self.name, format!(r#"{{"data":"{}"}}"#, BASE64_STANDARD.encode(content)));
        let insert = format!(
            r#"INSERT INTO "{name}" (key, data) VALUES ($1, $2::json) ON CONFLICT (key) DO"#
        );
        let mut parameters = vec![key, &data];
        let statement = match condition {
            Condition::None => {
                format!("{insert} UPDATE SET data = excluded.data, updated_at = now()")
            }
            Condition::Absent => format!("{insert} NOTHING"),
            Condition::Version(version) => {
                parameters.push(version);
                format!(
                    r#"UPDATE "{name}" SET data = $2::json, updated_at = now() WHERE key = $1 AND {VERSION} = $3"#
                )
            }
        } + &format!(" RETURNING {VERSION}");
        let mut rows = self.session.query(&statement, &parameters).await?;
        if rows.is_none() {
            self.create().await?;
            rows = self.session.query(&statement, &parameters).await?;
        }
        match rows.ok_or_else(|| Failure::new(Cause::Lasting, "the table is gone"))?.pop() {
            Some(row) => Ok(Put::Written { version: row.try_get(0)? }),
            None => Ok(Put::Conflict),
        }
    }

    async fn copy(&self, from: &str, to: &str) -> Outcome<()> {
        let statement = format!(
            r#"INSERT INTO "{0}" (key, data) SELECT $2, data FROM "{0}" WHERE key = $1
               ON CONFLICT (key) DO UPDATE SET data = excluded.data, updated_at = now() RETURNING 1"#,
            self.name
        );
        self.rows(&statement, &[from, to]).await?.pop().map(drop).ok_or_else(Failure::no_source)
    }

    async fn delete(&self, key: &str) -> Outcome<()> {
        self.rows(&format!(r#"DELETE FROM "{}" WHERE key = $1"#, self.name), &[key]).await.map(drop)
    }

    /// The lock is shared, so that a holder never waits for its own half-closed connection.
    async fn attend(&self, key: &str) -> Outcome<Option<Box<dyn Send>>> {
        const TAKE: &str = "SELECT pg_advisory_lock_shared($1::int, $2::int)";
        let (session, [high, low]) = (self.session.sibling(), advisory_key(key));
        session.query(TAKE, &[&high, &low]).await?;
        let heartbeat = tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                let _tried_again_soon = session.query(TAKE, &[&high, &low]).await;
            }
        });
        Ok(Some(Box::new(Task(heartbeat.abort_handle()))))
    }

    async fn is_deserted(&self, key: &str) -> Outcome<bool> {
        let statement = format!(
            r#"SELECT FROM "{}" WHERE key = $1 AND NOT pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_locks
               WHERE locktype = 'advisory' AND classid = $2::oid AND objid = $3::oid AND objsubid = 2)"#,
            self.name
        );
        let [high, low] = advisory_key(key);
        for missed in 0..=MISSED_HEARTBEATS {
            tokio::time::sleep(HEARTBEAT * missed.min(1)).await;
            if self.rows(&statement, &[key, &high, &low]).await?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Two numbers of 31 bits, which read the same signed and unsigned.
fn advisory_key(key: &str) -> [String; 2] {
    let hash = digest(&SHA256, key.as_bytes());
    let (words, _) = hash.as_ref().as_chunks::<4>();
    [0, 1].map(|index| (u32::from_be_bytes(words[index]) >> 1).to_string())
}
