//! Sessions for projects that are not the working folder's.

use std::sync::Arc;

use super::{BackendUrl, Keys, ProjectFile, Session, open_backend};
use crate::context::Context;
use crate::error::Result;

impl Session {
    /// Each has the backend that a command in its project's folder would have.
    pub async fn open_each(
        context: &Context,
        projects: Vec<ProjectFile>,
    ) -> Result<Vec<Arc<Self>>> {
        let mut sessions: Vec<Arc<Session>> = Vec::new();
        let start = std::env::current_dir()?;
        for project in projects {
            // Relative paths, in a URL or in a variable, start at the working folder.
            std::env::set_current_dir(&project.dir)?;
            let session = Session::beside(&sessions, context, project).await;
            std::env::set_current_dir(&start)?;
            sessions.push(Arc::new(session?));
        }
        Ok(sessions)
    }

    async fn beside(open: &[Arc<Self>], context: &Context, project: ProjectFile) -> Result<Self> {
        let url = BackendUrl::resolve(context, Some(&project))?;
        let shared =
            open.iter().find(|other| !url.is_local() && other.url.as_str() == url.as_str());
        let backend = match shared {
            Some(other) => other.backend.clone(),
            None => open_backend(context, &url).await?,
        };
        let keys = Keys::new(context, url.is_local());
        Ok(Session { context: context.clone(), backend, url, keys, project: Some(project) })
    }
}
