//! A strict fake of Google Cloud Storage's JSON API and of the token endpoint, after their
//! references. It refuses whatever it does not implement. It does not limit the rate of writes.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;

use super::wire::{Listener, Message};
use super::{Variables, shared, unique_name};
use crate::{Json, json};

const BUCKET: &str = "state";
const PAGE_SIZE: usize = 1000;

pub struct FakeGcs {
    listener: Listener,
    service: Arc<Mutex<Service>>,
}

#[derive(Default)]
struct Service {
    objects: BTreeMap<String, Object>,
    last_generation: i128,
    /// Only the token with this number is good.
    token: u32,
}

struct Object {
    content: Vec<u8>,
    generation: i128,
    updated: String,
}

type Query = BTreeMap<String, String>;
type Outcome = Result<Message, Message>;

impl FakeGcs {
    pub fn start() -> Self {
        let service = Arc::<Mutex<Service>>::default();
        let own = Arc::clone(&service);
        let listener = Listener::start(move |connection| {
            let mut connection = BufReader::new(connection);
            loop {
                let request = Message::read(&mut connection)?;
                let (Ok(reply) | Err(reply)) =
                    own.lock().expect("the fake has not panicked").answer(request);
                reply.write(connection.get_mut())?;
            }
        });
        FakeGcs { listener, service }
    }

    shared!(FakeGcs);

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    pub fn variables(&self) -> Variables {
        let url = format!("http://127.0.0.1:{}", self.port());
        let user = json!({
            "type": "authorized_user", "client_id": "plumb", "client_secret": "quince",
            "refresh_token": "medlar", "token_uri": format!("{url}/token"),
        });
        vec![
            ("GOOGLE_CREDENTIALS", user.to_string()),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", format!("{url}/storage/v1/")),
        ]
    }

    /// A new, empty backend.
    pub fn backend_url(&self) -> String {
        format!("gs://{BUCKET}/{}", unique_name())
    }

    /// Refuses every token that it has given out so far.
    pub fn expire_tokens(&self) {
        self.service.lock().expect("the fake has not panicked").token += 1;
    }
}

impl Service {
    fn answer(&mut self, request: Message) -> Outcome {
        let (path, query) = request.target().split_once('?').unwrap_or((request.target(), ""));
        let (segments, query): (Vec<_>, _) =
            (path.split('/').skip(1).map(decoded).collect(), form(query));
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let method = request.method();
        require(
            method != "POST" || request.header("content-length").is_some(),
            411,
            "lengthRequired",
        )?;
        if (method, &segments[..]) == ("POST", &["token"]) {
            return self.grant(&form(&String::from_utf8_lossy(&request.body)));
        }
        let bearer = format!("Bearer token-{}", self.token);
        require(request.header("authorization") == Some(&bearer), 401, "authError")?;
        let only = |names: &[&str]| {
            require(query.keys().all(|name| names.contains(&&**name)), 400, "invalidParameter")
        };
        match (method, &segments[..]) {
            ("POST", ["upload", "storage", "v1", "b", BUCKET, "o"]) => {
                only(&["uploadType", "name", "ifGenerationMatch"])?;
                require(
                    query.get("uploadType").is_some_and(|kind| kind == "media"),
                    400,
                    "invalidParameter",
                )?;
                let name = query.get("name").ok_or_else(|| refusal(400, "required"))?;
                let current =
                    self.objects.get(name).map_or(0, |object| object.generation).to_string();
                require(
                    query.get("ifGenerationMatch").is_none_or(|wanted| *wanted == current),
                    412,
                    "conditionNotMet",
                )?;
                self.insert(name, request.body.clone())
            }
            ("GET", ["storage", "v1", "b", BUCKET, "o"]) => {
                only(&["prefix", "delimiter", "pageToken"]).map(|()| self.list(&query))
            }
            ("GET", ["storage", "v1", "b", BUCKET, "o", name]) => {
                only(&["alt"])?;
                if query.get("alt").is_none_or(|form| form != "media") {
                    return Ok(document(resource(name, self.find(name)?)));
                }
                let object = self
                    .find(name)
                    .map_err(|_| Message::reply(404, format!("No such object: {BUCKET}/{name}")))?;
                Ok(Message::reply(200, object.content.clone())
                    .with_header("x-goog-generation", object.generation))
            }
            ("DELETE", ["storage", "v1", "b", BUCKET, "o", name]) => {
                only(&[])?;
                self.objects
                    .remove(*name)
                    .map(|_| Message::reply(204, ""))
                    .ok_or_else(|| refusal(404, "notFound"))
            }
            ("POST", ["storage", "v1", "b", BUCKET, "o", from, "copyTo", "b", BUCKET, "o", to]) => {
                only(&[])?;
                self.insert(to, self.find(from)?.content.clone())
            }
            _ => Err(refusal(404, "notFound")),
        }
    }

    fn grant(&self, fields: &Query) -> Outcome {
        let expected = form(
            "grant_type=refresh_token&client_id=plumb&client_secret=quince&refresh_token=medlar",
        );
        if *fields != expected {
            return Err(Message::reply(400, json!({"error": "invalid_grant"}).to_string()));
        }
        Ok(document(
            json!({"access_token": format!("token-{}", self.token), "expires_in": 3599, "token_type": "Bearer"}),
        ))
    }

    fn find(&self, name: &str) -> Result<&Object, Message> {
        self.objects.get(name).ok_or_else(|| refusal(404, "notFound"))
    }

    fn insert(&mut self, name: &str, content: Vec<u8>) -> Outcome {
        let is_legal = (1..=1024).contains(&name.len())
            && !name.contains(['\r', '\n'])
            && !matches!(name, "." | "..");
        require(is_legal, 400, "invalid")?;
        let now = jiff::Timestamp::now();
        self.last_generation = (now.as_nanosecond() / 1000).max(self.last_generation + 1);
        let object =
            Object { content, generation: self.last_generation, updated: format!("{now:.3}") };
        let reply = document(resource(name, &object));
        self.objects.insert(name.to_owned(), object);
        Ok(reply)
    }

    /// Objects and prefixes count alike towards a page, and an empty list is left out.
    fn list(&self, query: &Query) -> Message {
        let [prefix, delimiter, after] = ["prefix", "delimiter", "pageToken"]
            .map(|name| query.get(name).map_or("", String::as_str));
        let matching = self
            .objects
            .range(prefix.to_owned()..)
            .take_while(|(name, _)| name.starts_with(prefix));
        let entries = matching.map(|(name, object)| match name[prefix.len()..].find(delimiter) {
            Some(end) if !delimiter.is_empty() => {
                (&name[..prefix.len() + end + delimiter.len()], None)
            }
            _ => (name.as_str(), Some(object)),
        });
        let entries: BTreeMap<_, _> = entries.filter(|(name, _)| *name > after).collect();
        let mut page = json!({"kind": "storage#objects"});
        for (name, object) in entries.iter().take(PAGE_SIZE) {
            let (field, entry) = object
                .map_or(("prefixes", json!(name)), |object| ("items", resource(name, object)));
            match &mut page[field] {
                Json::Array(list) => list.push(entry),
                absent => *absent = json!([entry]),
            }
        }
        if entries.len() > PAGE_SIZE {
            page["nextPageToken"] = json!(entries.keys().nth(PAGE_SIZE - 1));
        }
        document(page)
    }
}

fn resource(name: &str, object: &Object) -> Json {
    json!({
        "kind": "storage#object", "bucket": BUCKET, "name": name, "updated": object.updated,
        "generation": object.generation.to_string(), "metageneration": "1", "size": object.content.len().to_string(),
    })
}

fn document(json: Json) -> Message {
    Message::reply(200, json.to_string())
        .with_header("content-type", "application/json; charset=UTF-8")
}

fn refusal(code: u16, reason: &str) -> Message {
    let errors = [json!({"domain": "global", "reason": reason, "message": reason})];
    Message::reply(
        code,
        json!({"error": {"code": code, "message": reason, "errors": errors}}).to_string(),
    )
}

fn require(holds: bool, code: u16, reason: &str) -> Result<(), Message> {
    if holds { Ok(()) } else { Err(refusal(code, reason)) }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The fields of a query or a form.
pub fn form(text: &str) -> BTreeMap<String, String> {
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (decoded(name), decoded(&value.replace('+', " ")))).collect()
}
