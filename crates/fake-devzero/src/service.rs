//! The team's objects, and what every call has in common.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::connect::Call;
use crate::protobuf::Decoder;
use crate::{Fault, Refusal, TEAM_ID, TOKEN};

pub(crate) type Outcome = Result<Json, Refusal>;

/// A time for `deletedAt`.
pub(crate) const SOME_TIME: &str = "2026-01-01T00:00:00Z";

pub(crate) struct Service {
    /// By ID, which starts with the object's kind and sorts by age.
    pub objects: BTreeMap<String, Json>,
    pub decoder: Decoder,
    pub faults: Vec<(String, Fault)>,
    pub calls: Vec<(String, Json)>,
    created: u64,
}

pub(crate) fn text<'a>(message: &'a Json, field: &str) -> &'a str {
    message[field].as_str().unwrap_or_default()
}

pub(crate) fn list<'a>(message: &'a Json, field: &str) -> &'a [Json] {
    message[field].as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn no_such_method() -> Refusal {
    Refusal::new("", "")
}

impl Service {
    pub fn new() -> Self {
        let mirror = json!({"id": "node-policy-mirror", "teamId": TEAM_ID, "name": "default", "source": "cluster"});
        let objects = BTreeMap::from([("node-policy-mirror".to_owned(), mirror)]);
        Service {
            objects,
            decoder: Decoder { is_current: true },
            faults: Vec::new(),
            calls: Vec::new(),
            created: 0,
        }
    }

    /// `None` if the answer is to be lost.
    pub fn serve(&mut self, request: &Call) -> Option<Outcome> {
        let (service, method) = request.procedure.split_once('/').unwrap_or_default();
        let Some(message) = &request.message else {
            return Some(Err(Refusal::invalid("not a JSON call")));
        };
        self.calls.push((method.to_owned(), message.clone()));
        let fault = self
            .faults
            .iter()
            .position(|(name, _)| name == method)
            .map(|at| self.faults.remove(at).1);
        // The requests of node policy targets name the team within the target.
        let places = [message, &message["target"], &message["targets"][0]];
        let team = places.iter().find_map(|place| place["teamId"].as_str());
        let outcome = match (fault, service.strip_prefix("api.v1.")) {
            (Some(Fault::Refused(code)), _) => Err(Refusal::new(code, "injected")),
            (_, None) => Err(no_such_method()),
            _ if request.authorization != format!("Bearer {TOKEN}") => Err(Refusal::new(
                "unauthenticated",
                format!("invalid token in `{}`", request.authorization),
            )),
            _ if team != Some(TEAM_ID) => {
                Err(Refusal::new("permission_denied", "not a member of the team"))
            }
            (_, Some("K8sRecommendationService")) if method.contains("NodePolic") => {
                self.nodes(method, message)
            }
            (_, Some("K8sRecommendationService")) if method.contains("Rule") => {
                self.rules(method, message)
            }
            (_, Some("K8sRecommendationService")) => self.workloads(method, message),
            (_, Some(service)) => self.clusters(service, method, message),
        };
        (!matches!(fault, Some(Fault::AnswerLost))).then_some(outcome)
    }

    pub fn all(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Json> {
        self.objects.range(format!("{kind}-")..format!("{kind}.")).map(|(_, object)| object)
    }

    /// An object that has not been deleted.
    pub fn find(&mut self, kind: &str, id: &str) -> Result<&mut Json, Refusal> {
        let found = self
            .objects
            .get_mut(id)
            .filter(|object| id.starts_with(kind) && object["deletedAt"].is_null());
        found.ok_or_else(|| Refusal::new("not_found", format!("no such {kind}")))
    }

    pub fn new_id(&mut self, kind: &str) -> String {
        self.created += 1;
        format!("{kind}-{:06}", self.created)
    }

    pub fn store(&mut self, id_field: &str, id: &str, mut object: Json) -> Json {
        (object[id_field], object["teamId"]) = (id.into(), TEAM_ID.into());
        self.objects.insert(id.to_owned(), object.clone());
        object
    }
}
