//! `plumb login`.

use crate::context::{Context, env};
use crate::error::{Error, Result};
use crate::session::{BackendUrl, Credentials, LOCAL_URL, ProjectFile, open_backend};
use crate::{machine, prompt};

const WELCOME: &str = "
Welcome to plumb! `plumb new` starts a project, and `plumb up` deploys it.

Tip: leave a resource's name unset, and it gets an automatic name with a random suffix.
Then stacks do not collide, and a replacement can be created before the old one is deleted.";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    backend: BackendArgs,
    /// Choose among the backends that you have logged in to
    #[arg(long)]
    interactive: bool,
}

#[derive(clap::Args)]
pub struct BackendArgs {
    /// The backend: file://FOLDER, s3://BUCKET, gs://BUCKET, azblob://CONTAINER or postgres://HOST/DATABASE
    url: Option<String>,
    /// The backend, as a flag
    #[arg(short, long, value_name = "URL")]
    cloud_url: Option<String>,
    /// Short for file://~, which keeps state in ~/.pulumi
    #[arg(short, long)]
    local: bool,
}

impl BackendArgs {
    pub fn url(self) -> Result<Option<BackendUrl>> {
        let given = [self.url, self.cloud_url, self.local.then(|| LOCAL_URL.into())];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (url, None) => Ok(url.map(BackendUrl::given)),
            _ => {
                Err(Error::new("only one of --local, --cloud-url or argument URL may be specified"))
            }
        }
    }
}

pub async fn run(context: &Context, args: Args) -> Result {
    let project = ProjectFile::find(context)?;
    let url = match args.backend.url()? {
        Some(url) => url,
        None if args.interactive => choose(context)?,
        None => BackendUrl::resolve(context, project.as_ref())?,
    };
    let credentials = Credentials::read(context)?;
    open_backend(context, &url).await?;
    credentials.log_in(url.as_str())?;
    let (host, user) = (machine::host_name(), machine::user_name());
    context.outln(format!("Logged in to {host} as {user} ({url})"));
    if context.interactive() {
        context.note(WELCOME);
    }

    let overridden = env("PULUMI_BACKEND_URL").is_some()
        || project.as_ref().is_some_and(|project| project.settings.backend_url.is_some());
    if overridden
        && let Some(other) = BackendUrl::named(context, project.as_ref())?
        && other.as_str() != url.as_str()
    {
        context.warn(format!("commands here still use the backend {}", other.described()));
    }
    Ok(())
}

fn choose(context: &Context) -> Result<BackendUrl> {
    let credentials = Credentials::read(context)?;
    let mut urls: Vec<_> =
        credentials.urls().into_iter().map(String::from).map(BackendUrl::given).collect();
    if urls.is_empty() {
        return Err(Error::new("you have not logged in to any backend yet")
            .with_hint("name one, or use --local"));
    }
    let labels: Vec<_> = urls.iter().map(BackendUrl::to_string).collect();
    Ok(urls.swap_remove(prompt::select(context, "Which backend?", &labels, 0)?))
}
