//! A module for each command, with its `Args` and its `run`.

pub mod about;
pub mod cancel;
pub mod config;
pub mod deploy;
pub mod destroy;
pub mod drift;
pub mod import;
pub mod install;
pub mod login;
pub mod logout;
pub mod manual;
pub mod many;
pub mod new;
pub mod package;
pub mod plugin;
pub mod policy;
pub mod preview;
pub mod provider;
pub mod refresh;
pub mod stack;
pub mod state;
pub mod up;
pub mod version;
pub mod whoami;
pub mod why;

use crate::context::Context;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a project from a template
    #[command(alias = "create", alias = "setup")]
    New(new::Args),
    /// Create or update the resources of a stack
    #[command(alias = "update")]
    Up(up::Args),
    /// Show what `up` would change
    #[command(alias = "pre")]
    Preview(preview::Args),
    /// Show what has changed in the real resources since the last update
    Drift(drift::Args),
    /// Explain why the next update would change a resource
    Why(why::Args),
    /// Bring the state up to date with the real resources
    Refresh(refresh::Args),
    /// Delete the resources of a stack
    #[command(alias = "down", alias = "dn")]
    Destroy(destroy::Args),
    /// Adopt existing resources into a stack
    Import(import::Args),
    /// Remove the lock of a run that has stopped
    Cancel(cancel::Args),
    /// Show and manage stacks
    Stack(stack::Args),
    /// Show and change a stack's configuration
    Config(config::Args),
    /// Edit a stack's state
    State(state::Args),
    /// Write policy packs, and enforce them on a backend
    Policy(policy::Args),
    /// Add packages to a project, and generate their SDKs and docs
    Package(package::Args),
    /// Test a provider
    Provider(provider::Args),
    /// Manage installed plugins
    Plugin(plugin::Args),
    /// Install the plugins that the project needs
    Install(install::Args),
    /// Choose the backend that holds state
    Login(login::Args),
    /// Forget a backend
    Logout(logout::Args),
    /// Show the current user and backend
    Whoami(whoami::Args),
    /// Describe plumb, this machine and the project
    About(about::Args),
    /// Print the script that completes commands in a shell
    #[command(alias = "completion")]
    GenCompletion(manual::CompletionArgs),
    /// Write the man pages or the command reference
    GenManual(manual::ManualArgs),
    /// Print the version
    Version,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result {
        match self {
            Command::New(args) => new::run(context, args).await,
            Command::Up(args) => up::run(context, args).await,
            Command::Preview(args) => preview::run(context, args).await,
            Command::Drift(args) => drift::run(context, args).await,
            Command::Why(args) => why::run(context, args).await,
            Command::Refresh(args) => refresh::run(context, args).await,
            Command::Destroy(args) => destroy::run(context, args).await,
            Command::Import(args) => import::run(context, args).await,
            Command::Cancel(args) => cancel::run(context, args).await,
            Command::Stack(args) => stack::run(context, args).await,
            Command::Config(args) => config::run(context, args).await,
            Command::State(args) => state::run(context, args).await,
            Command::Policy(args) => policy::run(context, args).await,
            Command::Package(args) => package::run(context, args).await,
            Command::Provider(args) => provider::run(context, args).await,
            Command::Plugin(args) => plugin::run(context, args).await,
            Command::Install(args) => install::run(context, args).await,
            Command::Login(args) => login::run(context, args).await,
            Command::Logout(args) => logout::run(context, args).await,
            Command::Whoami(args) => whoami::run(context, args).await,
            Command::About(args) => about::run(context, args).await,
            Command::GenCompletion(args) => manual::print_completion(context, &args),
            Command::GenManual(args) => manual::write_manual(&args),
            Command::Version => {
                context.outln(version::text());
                Ok(())
            }
        }
    }
}
