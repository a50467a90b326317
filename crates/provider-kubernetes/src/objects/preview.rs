//! Previews: the server checks the write and says what would come of it.

use plumb_model::{ProviderResult, RemoteObject};
use plumb_value::{PropertyMap, Segment, Value};

use super::remote::Remote;
use super::spelling;
use super::write::{Write, already_exists, not_served};
use crate::cluster::{ApiError, Cause};
use crate::tree::{self, at, has_unknowns, path_of};

impl Write<'_> {
    /// `stored` is the outputs before an update. A replacement may find its predecessor in the way.
    pub async fn preview(
        mut self,
        stored: &PropertyMap,
        may_replace: bool,
    ) -> ProviderResult<RemoteObject> {
        self.provider.definitions.plan(&self.notes.applied);
        let rehearsed = match self.rehearse(may_replace).await {
            Ok(rehearsed) => rehearsed,
            Err(error) if is_rejection(&error) => return Err(self.failure(error).into()),
            // Its namespace is still to come.
            Err(error) if error.is_not_found() => None,
            Err(error) => {
                self.cx.warn(format!("the preview could not be checked by the server: {error}"));
                None
            }
        };
        let mut object = rehearsed.unwrap_or_else(|| {
            let mut object = stored.clone();
            lay_over(&mut object, &self.notes.applied);
            object
        });
        if self.before.is_none() {
            self.leave_open(&mut object);
        }
        Ok(RemoteObject { outputs: self.outputs(object), ..RemoteObject::default() })
    }

    async fn rehearse(&mut self, may_replace: bool) -> Result<Option<PropertyMap>, ApiError> {
        let Some(address) = self.address.clone().filter(|_| !has_unknowns(&self.notes.applied))
        else {
            return Ok(None);
        };
        let class = &address.class;
        if self.provider.definitions.is_planned(&class.api_version, &class.kind) {
            return Ok(None);
        }
        let Some(remote) = Remote::locate(self.provider, &address).await? else {
            // A CRD's group must hold a dot, so none can bring such a kind later.
            if class.is_builtin() || !class.group().contains('.') {
                return Err(ApiError { cause: Cause::Answer(400), ..not_served(class) });
            }
            self.cx.info(format!("not checked, since {} yet", not_served(class)));
            return Ok(None);
        };
        match remote.get().await? {
            Some(_) if may_replace => return Ok(None),
            Some(_) if !self.may_take_over() => {
                let error = self.failure(already_exists());
                self.cx.warn(format!(
                    "unless it is deleted first, this will fail: {error}\n{}",
                    error.hint.as_deref().unwrap_or_default()
                ));
                return Ok(None);
            }
            Some(live) => self.hold_ignored(&live),
            // The object to patch may be still to come.
            None if class.is_patch => return Ok(None),
            None => {}
        }
        Ok(Some(spelling::from_wire(&self.apply(&remote, true).await?)))
    }

    /// What the server makes up for a dry run is not what it will make up for the create.
    fn leave_open(&self, object: &mut PropertyMap) {
        let (class, manifest) = (&self.notes.class, &self.notes.applied);
        let mut open = vec![path_of(&["status"])];
        open.extend(
            ["uid", "resourceVersion", "creationTimestamp"].map(|key| path_of(&["metadata", key])),
        );
        if class.is("", "Service") {
            open.extend(["clusterIP", "clusterIPs"].map(|key| path_of(&["spec", key])));
            let is_exposed = matches!(
                tree::text_at(object, &["spec", "type"]),
                Some("NodePort" | "LoadBalancer")
            );
            let ports = at(object, &["spec", "ports"])
                .and_then(|ports| ports.reveal().as_array())
                .filter(|_| is_exposed);
            let node_port = |index| {
                path_of(&["spec", "ports"])
                    .join(Segment::Index(index))
                    .join(Segment::Key("nodePort".into()))
            };
            open.extend((0..ports.map_or(0, <[Value]>::len)).map(node_port));
        } else if class.is("batch", "Job") {
            open.push(path_of(&["spec", "selector"]));
        } else if tree::text_at(manifest, &["type"]) == Some("kubernetes.io/service-account-token")
        {
            open.push(path_of(&["data"]));
        }
        tree::remove(object, &["metadata", "managedFields"]);
        for path in open.into_iter().filter(|path| path.get(manifest).is_none()) {
            tree::put(object, &path.0, Some(Value::Unknown));
        }
    }
}

/// Whether the write itself would fail so. A 403 or a webhook's failure may be due to something
/// that this run is yet to create, or to credentials that may only preview.
pub(super) fn is_rejection(error: &ApiError) -> bool {
    match error.cause {
        Cause::Credentials | Cause::Answer(409 | 413 | 422) => true,
        Cause::Answer(400) => !error.message.contains("does not support dry run"),
        // The server reports an unknown field or a wrong type so.
        Cause::Answer(500) => error.message.contains("failed to create typed patch object"),
        _ => false,
    }
}

fn lay_over(object: &mut PropertyMap, manifest: &PropertyMap) {
    for (key, value) in manifest {
        match (object.get_mut(key), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => lay_over(inner, more),
            _ => _ = object.insert(key.clone(), value.clone()),
        }
    }
}
