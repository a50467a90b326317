//! `plumb plugin ls`.

use std::time::SystemTime;

use jiff::Timestamp;
use plumb_install::{Kind, Origin, Plugin, Usage};
use serde::Serialize;

use super::progress::bytes;
use super::{required, setup, terraform};
use crate::context::Context;
use crate::error::Result;
use crate::format::FormatArgs;
use crate::session::ProjectFile;
use crate::table::Table;
use crate::times;

#[derive(clap::Args)]
pub struct Args {
    /// List only the plugins that the project uses
    #[arg(short, long)]
    project: bool,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    kind: &'static str,
    version: String,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    install_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_used_time: Option<String>,
}

pub async fn run(context: &Context, args: &Args) -> Result {
    let (json, now) = (args.format.is_json(), Timestamp::now());
    let time = |time: Option<SystemTime>| {
        let time = Timestamp::try_from(time?).ok()?;
        Some(if json { times::for_json(time) } else { times::relative(time, now) })
    };
    let row = |(plugin, usage): (Plugin, Usage)| Row {
        name: plugin.name,
        kind: plugin.kind.as_str(),
        version: plugin.version.map(|version| version.to_string()).unwrap_or_default(),
        size: usage.bytes,
        install_time: time(usage.installed),
        last_used_time: time(usage.last_used),
    };
    let plugins = if args.project { of_project(context).await? } else { of_cache(context)? };
    let mut rows: Vec<Row> = plugins.into_iter().map(row).collect();
    let providers = match args.project {
        true => {
            terraform::installer(context, Some(&ProjectFile::require(context)?))?.list_pinned()?
        }
        false => terraform::installer(context, None)?.list(),
    };
    rows.extend(providers.into_iter().map(|cached| {
        let plugin = Plugin::new(Kind::Resource, cached.address.to_string(), Some(cached.version));
        Row { kind: terraform::KIND, ..row((plugin, Usage::of(&cached.folder))) }
    }));
    if json {
        return context.out_json(&rows);
    }
    let mut table = Table::new(["NAME", "KIND", "VERSION", "SIZE", "INSTALLED", "LAST USED"]);
    for row in &rows {
        let installed = row.install_time.as_deref().unwrap_or("n/a");
        let last_used = row.last_used_time.as_deref().unwrap_or("never");
        table.row([&row.name, row.kind, &row.version, &bytes(row.size), installed, last_used]);
    }
    let total = bytes(rows.iter().map(|row| row.size).sum());
    context.outln(format!("{table}\nTOTAL plugin cache size: {total}"));
    Ok(())
}

fn of_cache(context: &Context) -> Result<Vec<(Plugin, Usage)>> {
    let installed = setup::plugins(context, None)?.list()?.into_iter();
    Ok(installed
        .map(|it| (Plugin::new(it.kind, it.name, Some(it.version)), Usage::of(&it.folder)))
        .collect())
}

async fn of_project(context: &Context) -> Result<Vec<(Plugin, Usage)>> {
    let project = ProjectFile::require(context)?;
    let plugins = setup::plugins(context, Some(&project))?;
    let mut present = Vec::new();
    for plugin in required::plugins(context, &project).await? {
        let Some(found) = plugins.find(&plugin)? else {
            context.warn(format!("the {plugin} is not installed; `plumb install` fetches it"));
            continue;
        };
        // A folder on PATH holds much else.
        let usage =
            Usage::of(if found.origin == Origin::Path { &found.path } else { &found.folder });
        present.push((Plugin::new(plugin.kind, plugin.name, found.version), usage));
    }
    present.dedup_by(|a, b| a.0 == b.0);
    Ok(present)
}
