//! A project on disk, and an engine whose resources and functions echo their inputs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_host_yaml::YamlProgram;
use plumb_model::{
    Invocation, PackageSpec, Refused, Registered, Registration, Request, ResourceKind, Response,
    Settings,
};
use plumb_ports::{Log, LogMessage, Monitor, Program, RunContext, Schemas};
use plumb_project::Project;
use plumb_schema::{JsonSchema, PackageSchema};
use plumb_value::{PropertyMap, ResourceReference, Sealed, Urn, Value};
use tempfile::TempDir;

pub const HEADER: &str = "name: demo\nruntime: yaml\n";
pub const REFUSAL: &str = "output `token` of stack `base` cannot be decrypted";

pub struct Stage {
    pub folder: TempDir,
    pub settings: Settings,
    /// How often to run the one program.
    pub runs: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub succeeded: bool,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub registrations: Vec<Registration>,
    /// The names registered between one round of answers and the next.
    pub waves: Vec<Vec<String>>,
    pub invocations: Vec<Invocation>,
    pub outputs: Option<PropertyMap>,
    pub schema_loads: usize,
}

/// Plain data from YAML text, with `?` for an unknown and `{secret: …}` for a secret.
pub fn data(text: &str) -> Value {
    fn mark(value: &mut Value) {
        value.for_each_child_mut(mark);
        if let Some(inner) = value.as_object().and_then(|map| map.get("secret")) {
            *value = inner.clone().into_secret();
        } else if value.as_str() == Some("?") {
            *value = Value::Unknown;
        }
    }
    let mut value = plumb_yaml::parse(&SourceFile::new("data", text)).expect("YAML").to_value();
    mark(&mut value);
    value
}

pub fn urn(type_chain: &str, name: &str) -> Urn {
    Urn::new("dev", "demo", None, type_chain, name)
}

pub fn thing(name: &str) -> Urn {
    urn("test:index/thing:Thing", name)
}

pub fn test_schema() -> Arc<dyn PackageSchema> {
    Arc::new(JsonSchema::parse(include_str!("schema.json").into()).expect("a valid schema"))
}

#[derive(Default)]
struct TestSchemas(AtomicUsize);

#[async_trait]
impl Schemas for TestSchemas {
    async fn schema(&self, package: &PackageSpec) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        self.0.fetch_add(1, Ordering::Relaxed);
        match package.package() {
            "test" => Ok(test_schema()),
            "pulumi" => Ok(Arc::new(
                JsonSchema::parse(include_str!("engine_schema.json").into())
                    .expect("a valid schema"),
            )),
            other => Err(Diagnostic::error(format!("no plugin `{other}`"))),
        }
    }
}

/// Runs a program that must succeed.
#[track_caller]
pub fn run(body: &str) -> Outcome {
    Stage::new(body).ok()
}

/// Runs a program that must fail its check.
#[track_caller]
pub fn rejected(body: &str) -> Outcome {
    Stage::new(body).rejected()
}

impl Stage {
    pub fn new(body: &str) -> Stage {
        let settings =
            Settings { project: "demo".into(), stack: "dev".into(), ..Settings::default() };
        let folder = TempDir::new().expect("a temporary folder");
        Stage { folder, settings, runs: 1 }
            .file("Pulumi.yaml", format!("{HEADER}{}", body.trim_start_matches('\n')))
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Stage {
        let path = self.folder.path().join(name);
        fs_err::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs_err::write(path, content).expect("a new file");
        self
    }

    pub fn config(mut self, key: &str, value: impl Into<Value>) -> Stage {
        let key = if key.contains(':') { key.to_owned() } else { format!("demo:{key}") };
        Arc::make_mut(&mut self.settings.config).insert(key, value.into());
        self
    }

    pub fn preview(mut self) -> Stage {
        self.settings.preview = true;
        self
    }

    pub fn load(&self) -> Result<YamlProgram, Diagnostics> {
        let text =
            fs_err::read_to_string(self.folder.path().join("Pulumi.yaml")).expect("a project");
        YamlProgram::load(
            &Project::parse(&SourceFile::new("Pulumi.yaml", text))?,
            self.folder.path(),
        )
    }

    #[track_caller]
    pub fn ok(&self) -> Outcome {
        let outcome = self.play();
        assert!(outcome.succeeded, "{}", Diagnostics(outcome.errors));
        outcome
    }

    #[track_caller]
    pub fn rejected(&self) -> Outcome {
        let outcome = self.play();
        assert!(!outcome.errors.is_empty() && !outcome.succeeded, "the program passed");
        assert!(outcome.registrations.is_empty(), "the program ran: {:?}", outcome.errors);
        outcome
    }

    pub fn play(&self) -> Outcome {
        let mut outcome = Outcome::default();
        let (monitor, mut calls) = Monitor::channel();
        let (log, mut messages) = Log::channel();
        let schemas = Arc::new(TestSchemas::default());
        let settings = Arc::new(self.settings.clone());
        let context = RunContext { settings, monitor, log, schemas: schemas.clone() };
        let program = async move {
            let program = self.load()?;
            for _ in 0..self.runs {
                program.check(&context).await?;
                program.run(&context).await?;
            }
            Ok::<_, Diagnostics>(())
        };
        let engine = async {
            while let Some(first) = calls.recv().await {
                let mut wave = vec![first];
                wave.extend(std::iter::from_fn(|| calls.try_recv().ok()));
                outcome.waves.push(Vec::new());
                for call in wave {
                    drop(call.reply.send(self.answer(call.request, &mut outcome)));
                }
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let (result, ()) =
            runtime.expect("a runtime").block_on(async { tokio::join!(program, engine) });
        while let Ok(message) = messages.try_recv() {
            if let LogMessage::Diagnostic(warning) = message {
                outcome.warnings.push(warning);
            }
        }
        outcome.waves.retain(|wave| !wave.is_empty());
        outcome.schema_loads = schemas.0.load(Ordering::Relaxed);
        outcome.succeeded = result.is_ok();
        outcome.errors = result.err().unwrap_or_default().0;
        outcome
    }

    fn answer(&self, request: Request, outcome: &mut Outcome) -> Result<Response, Refused> {
        match request {
            Request::Register(registration) => {
                outcome.waves.last_mut().expect("a wave").push(registration.name.clone());
                let registered = self.register(&registration);
                outcome.registrations.push(*registration);
                registered.map(Response::Resource)
            }
            Request::Invoke(invocation) => {
                let result = match invocation.token.as_str() {
                    "pulumi:pulumi:getResource" => {
                        BTreeMap::from([("state".into(), data("{address: inner.example}"))])
                    }
                    _ => invocation.arguments.clone(),
                };
                outcome.invocations.push(*invocation);
                let is_refused = result.get("text") == Some(&"refused".into());
                if is_refused { Err(Refused) } else { Ok(Response::Invoked(Some(result))) }
            }
            Request::RegisterOutputs { urn, outputs } => {
                assert_eq!(urn, Urn::root_stack("dev", "demo"));
                outcome.outputs = Some(outputs);
                Ok(Response::Done)
            }
        }
    }

    /// Refuses the resource named `refused`, and masks the ID of `masked`. Only an update gives an `id` and an `address`.
    fn register(&self, registration: &Registration) -> Result<Registered, Refused> {
        let Registration { name, type_token, options, kind, .. } = registration;
        if name == "refused" {
            return Err(Refused);
        }
        let incomplete = self.settings.preview && *kind == ResourceKind::Custom;
        let mut outputs = registration.inputs.clone();
        if !incomplete {
            outputs.insert("address".into(), format!("{name}.example").into());
            outputs.insert("accessKey".into(), "quince".into());
        }
        if name == "masked" {
            outputs.insert("id".into(), data("{secret: real-id}"));
        }
        match kind {
            ResourceKind::RemoteComponent => {
                let child = ResourceReference {
                    urn: thing("inner"),
                    id: Some("inner-id".into()),
                    package_version: None,
                };
                outputs.insert("child".into(), child.into());
            }
            ResourceKind::External { .. } => {
                let token = Sealed { ciphertext: "v1:x".into(), refusal: Some(REFUSAL.into()) };
                let shared = [
                    ("zone".into(), "north".into()),
                    ("token".into(), Value::Sealed(token.into())),
                ];
                outputs.insert("outputs".into(), PropertyMap::from(shared).into());
            }
            _ => {}
        }
        let has_id =
            !incomplete && !matches!(kind, ResourceKind::Component | ResourceKind::RemoteComponent);
        let urn = Urn::new("dev", "demo", options.parent.as_ref(), type_token.as_str(), name);
        Ok(Registered { urn, id: has_id.then(|| format!("{name}-id")), outputs, incomplete })
    }
}

impl Outcome {
    #[track_caller]
    pub fn resource(&self, name: &str) -> &Registration {
        self.registrations.iter().find(|found| found.name == name).expect("a registered name")
    }

    #[track_caller]
    pub fn assert_inputs(&self, name: &str, expected: &str) {
        assert_same(&self.resource(name).inputs, expected);
    }

    #[track_caller]
    pub fn assert_outputs(&self, expected: &str) {
        assert_same(self.outputs.as_ref().expect("stack outputs"), expected);
    }

    /// There is one error for each of `expected`, in order, and it holds all of those pieces.
    #[track_caller]
    pub fn assert_errors(&self, expected: &[&[&str]]) {
        assert_texts(&self.errors, expected);
    }

    #[track_caller]
    pub fn assert_warnings(&self, expected: &[&[&str]]) {
        assert_texts(&self.warnings, expected);
    }

    /// Every diagnostic as a user would see it, source lines included.
    pub fn rendered(&self) -> String {
        self.errors
            .iter()
            .chain(&self.warnings)
            .map(|problem| problem.render(false) + "\n")
            .collect()
    }
}

#[track_caller]
fn assert_same(found: &PropertyMap, expected: &str) {
    let found = Value::Object(found.clone());
    let mut revealed = found.clone();
    revealed.reveal_all();
    assert_eq!(found, data(expected), "revealed: {revealed:?}");
}

#[track_caller]
fn assert_texts(problems: &[Diagnostic], expected: &[&[&str]]) {
    let all = Diagnostics(problems.to_vec());
    assert_eq!(problems.len(), expected.len(), "{all}");
    for (problem, pieces) in problems.iter().zip(expected) {
        for piece in *pieces {
            assert!(
                problem.to_string().contains(piece),
                "`{piece}` is not in `{problem}`, of:\n{all}"
            );
        }
    }
}
