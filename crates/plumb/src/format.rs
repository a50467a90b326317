//! The `--output` and `--json` flags of commands that report.

#[derive(clap::Args)]
pub struct FormatArgs {
    /// The form of the report
    #[arg(long, value_enum, value_name = "FORMAT")]
    output: Option<Format>,
    /// Report as JSON
    #[arg(short, long, conflicts_with = "output")]
    json: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Default,
    Json,
}

impl FormatArgs {
    pub fn is_json(&self) -> bool {
        self.json || self.output == Some(Format::Json)
    }
}
