//! One run of the core on a stack of one job.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use plumb_drift::Profile;
use plumb_model::{
    Event, ProviderResult, ProviderTraits, Registration, RemoteObject, Request, ResourceKind,
    Settings, Step,
};
use plumb_plan::{
    Abilities, Answer, Call, Deployment, Effect, Errand, Found, Input, ProviderCall, Reply,
    RequestId, Status,
};
use plumb_state::Snapshot;
use plumb_value::PropertyMap;

use super::server::{DiffStyle, Habits};
use crate::provider::refuse;
use crate::world::{Violation, ensure};

pub const TYPE: &str = "sim:index:Job";

pub struct Stack {
    pub habits: Habits,
    pub profile: Arc<Profile>,
    pub objects: BTreeMap<String, PropertyMap>,
    pub state: Snapshot,
    pub created: usize,
}

#[derive(Default)]
pub struct Report {
    /// The job's finished steps.
    pub steps: Vec<Arc<Step>>,
    pub reads: usize,
    pub wrote_state: bool,
}

impl Stack {
    pub fn run(&mut self, settings: Settings, inputs: &PropertyMap) -> Result<Report, Violation> {
        let (is_preview, mut abilities) = (settings.preview, Abilities::default());
        abilities.errands = true;
        let mut deployment =
            Deployment::new(Arc::new(settings), self.state.clone()).with_abilities(abilities);
        let (mut report, mut effects) =
            (Report::default(), VecDeque::from(deployment.handle(Input::Start)));
        loop {
            while let Some((id, errand)) = deployment.take_errands().pop() {
                let is_profile = matches!(errand, Errand::Profile(..));
                let answer = if is_profile {
                    Answer::Profile(Arc::clone(&self.profile))
                } else {
                    Answer::Done
                };
                effects.extend(deployment.answer(id, Ok(answer)));
            }
            let effect = effects.pop_front();
            let input = match effect.ok_or_else(|| {
                Violation("the run waits for something that will never happen".into())
            })? {
                Effect::RunProgram => {
                    let mut registration = Registration::new(TYPE, "job", ResourceKind::Custom);
                    registration.inputs = inputs.clone();
                    Input::Request(RequestId(0), Request::Register(Box::new(registration)))
                }
                Effect::Respond(_, response) => Input::ProgramEnded { complete: response.is_ok() },
                Effect::Call(id, call) => {
                    report.reads +=
                        usize::from(matches!(call, Call::Provider(_, ProviderCall::Read(_))));
                    Input::Reply(id, self.answer(call))
                }
                Effect::Append(_) => Input::Journalled(1),
                Effect::Emit(Event::StepFinished(step)) if !step.urn.is_provider() => {
                    report.steps.push(step);
                    continue;
                }
                Effect::Emit(Event::Diagnostic(error)) if error.is_error() => {
                    return Err(Violation(error.to_string()));
                }
                Effect::Emit(_) => continue,
                Effect::Finish(outcome) => {
                    ensure(outcome.status == Status::Succeeded, || "the run failed".into())?;
                    report.wrote_state = outcome.journal_written;
                    if !is_preview {
                        self.state = outcome.snapshot;
                    }
                    return Ok(report);
                }
            };
            effects.extend(deployment.handle(input));
        }
    }

    fn answer(&mut self, call: Call) -> ProviderResult<Reply> {
        let habits = self.habits;
        Ok(match call {
            Call::CheckConfig(_, request) | Call::Provider(_, ProviderCall::Check(request)) => {
                Arc::unwrap_or_clone(request.inputs).into()
            }
            Call::DiffConfig(..) => Reply::Diff(Default::default()),
            Call::Configure(..) => ProviderTraits::default().into(),
            Call::Provider(_, ProviderCall::Diff(request)) => habits.diff(&request).into(),
            Call::Provider(_, ProviderCall::Create(request)) => {
                self.created += 1;
                let id = format!("j{}", self.created);
                let object =
                    self.objects.entry(id.clone()).or_insert(habits.store(&request.inputs));
                RemoteObject { id: Some(id), ..habits.show(object) }.into()
            }
            Call::Provider(_, ProviderCall::Read(request)) => {
                let found = self.objects.get(&request.id).map(|object| {
                    let shown = habits.show(object);
                    let inputs = if habits.diff == DiffStyle::Inputs {
                        &*request.inputs
                    } else {
                        &shown.outputs
                    };
                    RemoteObject { inputs: Some(inputs.clone()), ..shown }
                });
                Found(found).into()
            }
            Call::Provider(_, ProviderCall::Update(request)) => {
                let object =
                    self.objects.get_mut(&request.change.id).ok_or_else(|| refuse("not found"))?;
                *object = habits.update(object, &request.change);
                habits.show(object).into()
            }
            Call::Provider(_, ProviderCall::Delete(request)) => {
                self.objects.remove(&request.id);
                Reply::Done(())
            }
            _ => return Err(refuse("not simulated")),
        })
    }
}
