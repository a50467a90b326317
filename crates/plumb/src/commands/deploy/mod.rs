//! What `up`, `preview`, `refresh`, `destroy` and `import` share.
//!
//! A command turns its flags into a [`Request`], and [`with_deployment`] opens the stack around it.
//! [`Deployment::carry_out`] then previews, asks, updates and saves.

mod adoption;
mod aliases;
mod calls;
mod config_faults;
mod drift_rules;
mod event_log;
mod flags;
mod flow;
mod foresight;
mod history;
mod inquiry;
pub mod interrupt;
mod launcher;
mod origins;
mod other_stacks;
mod pending;
mod plan_file;
mod plugin_news;
mod program;
mod review;
mod screen;
mod setup;
pub mod terraform;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use plumb_display::{Action, Options};
use plumb_engine::Engine;
use plumb_host_policy::Enforcer;
use plumb_model::{PackageSpec, Settings};
use plumb_ports::Program;
use plumb_project::StackConfig;
use plumb_state::Snapshot;
use plumb_store::StackWriter;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

pub use self::flags::{FailureFlag, PlanFlags, ProgramFlags, RunFlags, StackFlags, duration};
pub use self::origins::Origins;
use self::plugin_news::PluginNews;
pub use self::review::ReviewFlags;
pub use self::setup::with_deployment;
use crate::commands::policy::PolicyFlags;
use crate::context::Context;
use crate::session::{Stack, StackFile};

type Packages = BTreeMap<String, PackageSpec>;

/// Which of the preview, the question and the update take place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    PreviewOnly,
    Ask,
    Approved,
    SkipPreview,
}

/// What the command line asks for.
pub struct Request {
    pub mode: Mode,
    pub flags: RunFlags,
    /// As far as flags decide them.
    pub settings: Settings,
    pub display: Options,
    /// `key=value`, to be saved first.
    pub config: Vec<String>,
    pub config_paths: bool,
    /// The address of an inline program.
    pub client: Option<String>,
    pub validate_config: bool,
    /// For a stack that the run creates. Empty is the default.
    pub secrets_provider: String,
    pub policies: PolicyFlags,
    pub show_config: bool,
    /// `None` leaves it to the project.
    pub refresh: Option<bool>,
    pub expect_no_changes: bool,
    pub ask_about_pending_creates: bool,
    pub review: review::Review,
    /// Where the preview goes as a web page.
    pub page: Option<PathBuf>,
}

/// An open stack, locked unless it is only previewed, and an engine to run on it.
pub struct Deployment<'a> {
    context: &'a Context,
    request: &'a Request,
    pub stack: Stack,
    pub settings: Settings,
    /// Decrypted. After an update, its result.
    pub snapshot: Snapshot,
    pub engine: Engine,
    /// Of the state as it was loaded, if a saved plan needs it.
    state_digest: String,
    /// `None` outside a project, where `refresh` and `destroy` still work.
    file: Option<StackFile>,
    /// Still encrypted, for the history.
    stored_config: Option<StackConfig>,
    program: Option<Arc<dyn Program>>,
    packages: OnceCell<Packages>,
    enforcer: Option<Arc<Enforcer>>,
    writer: Option<StackWriter>,
    cancel: CancellationToken,
    news: PluginNews,
}

impl Request {
    fn new(flags: RunFlags, mode: Mode) -> Self {
        Request {
            mode,
            flags,
            settings: Settings::default(),
            display: Options::default(),
            config: Vec::new(),
            config_paths: false,
            client: None,
            validate_config: false,
            secrets_provider: String::new(),
            policies: PolicyFlags::default(),
            show_config: false,
            refresh: None,
            expect_no_changes: false,
            ask_about_pending_creates: true,
            review: Default::default(),
            page: None,
        }
    }

    fn runs_program(&self) -> bool {
        self.display.action == Action::Update || self.settings.run_program
    }

    /// Whether standard output is for JSON alone.
    pub fn writes_json(&self) -> bool {
        self.flags.json || self.flags.output.as_deref() == Some("json")
    }
}
