//! The state of the service, and what all calls have in common.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value as Json, json};
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};

use crate::{ACCOUNT_ID, API_KEY, validate};

pub type Answer = Result<Json, Status>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    Cluster,
    AuthKey,
    DatabaseKey,
    Backup,
    Schedule,
    Environment,
    Role,
    /// A user, with the IDs of the roles that it holds under `roles`.
    Member,
}

/// What becomes of a new cluster.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Startup {
    /// It gains its URL at this read.
    ReadyAtRead(usize),
    Fails(String),
}

pub struct World {
    pub objects: BTreeMap<Kind, Vec<Json>>,
    pub log: Vec<(String, Json)>,
    pub faults: Vec<(String, Code)>,
    pub startup: Startup,
    pub longest_page: usize,
    /// Reads of each cluster since it started, or since its deletion began.
    pub reads: BTreeMap<String, usize>,
    random: fastrand::Rng,
}

impl World {
    pub fn new() -> Self {
        let mut world = World {
            objects: BTreeMap::new(),
            log: Vec::new(),
            faults: Vec::new(),
            startup: Startup::ReadyAtRead(2),
            longest_page: usize::MAX,
            reads: BTreeMap::new(),
            random: fastrand::Rng::with_seed(1),
        };
        world.found_account();
        world
    }

    pub fn answer(&mut self, path: &str, headers: &MetadataMap, mut request: Json) -> Answer {
        let (service, method) = path.rsplit_once('/').unwrap_or_default();
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        self.log.push((method.to_owned(), request.clone()));
        if header("authorization") != Some(&format!("apikey {API_KEY}")) {
            return Err(Status::unauthenticated("the API key is not valid"));
        }
        if let Some(at) = self.faults.iter().position(|(name, _)| name == method) {
            return Err(Status::new(self.faults.remove(at).1, "an injected fault"));
        }
        validate::request(method, &request)?;
        // A write carries one object, which names the account.
        if method.starts_with("Create") || method.starts_with("Update") {
            request =
                request.as_object().and_then(|it| it.values().next().cloned()).unwrap_or_default();
        }
        if request["accountId"] != ACCOUNT_ID {
            return Err(Status::permission_denied("the key does not belong to this account"));
        }
        match service.trim_start_matches("/qdrant.cloud.") {
            "cluster.v1.ClusterService" => self.clusters(method, request, header("qc-jwt-rbac")),
            "cluster.auth.v1.DatabaseApiKeyService" => self.keys(Kind::AuthKey, method, request),
            "cluster.auth.v2.DatabaseApiKeyService" => {
                self.keys(Kind::DatabaseKey, method, request)
            }
            "cluster.backup.v1.BackupService" => self.backups(method, request),
            "hybrid.v1.HybridCloudService" => self.hybrid(method, request),
            "booking.v1.BookingService" => Ok(crate::clusters::packages(&request)),
            _ => self.access(method, request),
        }
    }

    pub fn token(&mut self, length: usize) -> String {
        (0..length).map(|_| self.random.digit(16)).collect()
    }

    /// Stores a new object, and gives it with its ID.
    pub fn add(&mut self, kind: Kind, mut object: Json) -> Json {
        object["id"] = [8, 4, 4, 4, 12].map(|length| self.token(length)).join("-").into();
        object["createdAt"] = now();
        self.objects.entry(kind).or_default().push(object.clone());
        object
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Json> {
        self.objects.get(&kind).into_iter().flatten()
    }

    pub fn live(&self, kind: Kind) -> impl Iterator<Item = &Json> {
        self.all(kind).filter(|object| object["deletedAt"].is_null())
    }

    /// Also finds what is marked as deleted.
    pub fn find(&mut self, kind: Kind, id: &Json) -> Result<&mut Json, Status> {
        let found = self.objects.entry(kind).or_default().iter_mut().find(|it| it["id"] == *id);
        found.ok_or_else(|| missing(kind, id))
    }

    pub fn find_live(&mut self, kind: Kind, id: &Json) -> Result<&mut Json, Status> {
        Some(self.find(kind, id)?)
            .filter(|it| it["deletedAt"].is_null())
            .ok_or_else(|| missing(kind, id))
    }

    pub fn remove(&mut self, kind: Kind, id: &Json) -> Answer {
        self.find(kind, id)?;
        self.remove_where(kind, "id", id);
        Ok(json!({}))
    }

    pub fn remove_where(&mut self, kind: Kind, key: &str, value: &Json) {
        self.objects.entry(kind).or_default().retain(|object| object[key] != *value);
    }

    /// An update has no mask: all but the ID, the creation time and `kept` is replaced.
    pub fn replace(&mut self, kind: Kind, mut object: Json, kept: &[&str]) -> Answer {
        let stored = self.find_live(kind, &object["id"])?;
        for key in kept.iter().chain(&["createdAt"]) {
            object[key] = stored[key].take();
        }
        *stored = object.clone();
        Ok(object)
    }

    pub fn page(&self, all: Vec<Json>, request: &Json) -> Answer {
        let Some(size) = request["pageSize"].as_u64() else { return Ok(json!({ "items": all })) };
        let start = request["pageToken"].as_str().map_or(Ok(0), str::parse::<usize>);
        let start = start.map_err(|_| Status::invalid_argument("the page token is not valid"))?;
        let size = self.longest_page.min(size as usize);
        let items: Vec<_> = all.iter().skip(start).take(size).collect();
        let next = Some(start.saturating_add(size)).filter(|next| *next < all.len());
        let next = next.map(|next| next.to_string());
        Ok(json!({ "items": items, "totalSize": all.len(), "nextPageToken": next }))
    }
}

fn missing(kind: Kind, id: &Json) -> Status {
    Status::not_found(format!("{kind:?} {id} not found"))
}

pub fn unimplemented(method: &str) -> Answer {
    Err(Status::unimplemented(format!("the stand-in lacks {method}")))
}

pub fn now() -> Json {
    Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into()
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Sets what the client left out.
pub fn fill(object: &mut Json, defaults: Json) {
    for (key, value) in defaults.as_object().into_iter().flatten() {
        if object[key].is_null() {
            object[key] = value.clone();
        }
    }
}

/// Lists that are sets come back in another order than they were sent in.
pub fn reorder(object: &mut Json, keys: &[&str]) {
    for key in keys {
        if let Some(Json::Array(items)) = object.get_mut(key) {
            items.reverse();
        }
    }
}
