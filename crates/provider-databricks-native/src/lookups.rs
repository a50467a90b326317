//! Finding an object's ID by its name.

use plumb_provider_sdk::{Context, Data, DataSource, Description, Error, Result};

use crate::Workspace;
use crate::api::id_at;

struct Listing {
    path: &'static str,
    /// The key of the list in an answer.
    items: &'static str,
    /// The query's key for the length of a page, if the list has pages.
    page_size: Option<&'static str>,
    /// A JSON pointer into an item.
    name: &'static str,
    id: &'static str,
}

impl Listing {
    async fn find(&self, name: &str, api: &Workspace, cx: &Context) -> Result<String> {
        let page = |token: Option<String>| async move {
            let mut query = Vec::from_iter(self.page_size.map(|key| (key, "100")));
            query.extend(token.as_deref().map(|token| ("page_token", token)));
            let reply = api.get(self.path, &query, cx).await?;
            let items = reply[self.items].as_array().into_iter().flatten();
            let named = items.filter(|item| item.pointer(self.name).is_some_and(|it| it == name));
            let ids = named
                .filter(|item| item["state"] != "DELETED")
                .filter_map(|item| id_at(item, self.id));
            Ok((ids.collect(), reply["next_page_token"].as_str().map(str::to_owned)))
        };
        let kind = self.id.trim_end_matches("_id").replace('_', " ");
        match &cx.pages(page).await?[..] {
            [id] => Ok(id.clone()),
            [] => Err(Error::new(format!(
                "no {kind} that these credentials can see is named `{name}`"
            ))),
            ids => Err(Error::new(format!(
                "more than one {kind} is named `{name}`: {}",
                ids.join(", ")
            ))),
        }
    }
}

macro_rules! lookup {
    ($type:ident, $token:literal, $id:ident, $path:literal, $items:literal, $name:literal, $page_size:expr) => {
        /// Finds the ID of the one object of this kind that has a name.
        #[derive(Data)]
        pub(crate) struct $type {
            name: String,
            #[field(output)]
            $id: String,
        }

        impl DataSource for $type {
            type Provider = Workspace;

            fn describe() -> Description {
                Description::new($token)
            }

            async fn read(self, api: &Workspace, cx: &Context) -> Result<Self> {
                let listing = Listing {
                    path: $path,
                    items: $items,
                    page_size: $page_size,
                    name: $name,
                    id: stringify!($id),
                };
                Ok($type { $id: listing.find(&self.name, api, cx).await?, ..self })
            }
        }
    };
}

lookup!(
    FindCluster,
    "getCluster",
    cluster_id,
    "2.1/clusters/list",
    "clusters",
    "/cluster_name",
    Some("page_size")
);
lookup!(
    FindClusterPolicy,
    "getClusterPolicy",
    policy_id,
    "2.0/policies/clusters/list",
    "policies",
    "/name",
    None
);
lookup!(
    FindInstancePool,
    "getInstancePool",
    instance_pool_id,
    "2.0/instance-pools/list",
    "instance_pools",
    "/instance_pool_name",
    None
);
lookup!(FindJob, "getJob", job_id, "2.2/jobs/list", "jobs", "/settings/name", Some("limit"));
lookup!(
    FindPipeline,
    "getPipeline",
    pipeline_id,
    "2.0/pipelines",
    "statuses",
    "/name",
    Some("max_results")
);
