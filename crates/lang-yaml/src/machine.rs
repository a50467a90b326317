//! Evaluates a program item by item, asking its driver for whatever takes I/O.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use plumb_diag::{Diagnostics, Span};
use plumb_model::{Refused, Registered, Registration, Request, ResourceKind, Response};
use plumb_value::{PropertyMap, ROOT_STACK_TYPE, Urn, Value};

use crate::Linked;
use crate::check::Findings;
use crate::datum::Datum;
use crate::eval::{Answer, Attempt, Planned, Product, Question};
use crate::link::dependencies_of;
use crate::syntax::{Item, ItemKind};

/// Something that the driver must do, and then [answer](Evaluation::answer). Effects may overlap,
/// but requests are to be sent in the order given.
#[derive(Debug)]
pub enum Effect {
    Request(Ticket, Request),
    /// The path is relative to the program's folder.
    ReadFile(Ticket, String),
}

pub enum Reply {
    Engine(Result<Response, Refused>),
    /// The error is the cause alone, since the path may be a secret.
    File(Result<Vec<u8>, String>),
}

/// Says which effect a reply belongs to.
#[derive(Debug)]
pub struct Ticket(Purpose);

#[derive(Debug)]
enum Purpose {
    Stack,
    Resource(usize),
    Question(usize, Question),
    Outputs,
}

/// One pass over a program.
///
/// An item that needs an answer is dropped and evaluated afresh when all its answers are in, so
/// no expression is ever suspended.
pub struct Evaluation<'a> {
    program: &'a Linked,
    /// Present in a check, which makes up resources and calls instead of asking the engine.
    findings: Option<Findings>,
    root: Option<Urn>,
    values: Vec<Option<Box<Datum>>>,
    /// How often each value is still to be read. Then it is dropped.
    reads_left: Vec<usize>,
    blockers: Vec<usize>,
    /// Resources come after all else that is ready, so that a variable delays none of them.
    ready: BinaryHeap<Reverse<(bool, usize)>>,
    waiting: BTreeMap<usize, Waiting>,
    registering: BTreeMap<usize, Planned>,
    outputs: PropertyMap,
    unfinished: usize,
    /// Of the large texts that variables have computed.
    text_bytes: usize,
    complete: bool,
    effects: Vec<Effect>,
    problems: Diagnostics,
}

#[derive(Default)]
struct Waiting {
    answers: BTreeMap<Question, Answer>,
    unanswered: usize,
}

impl<'a> Evaluation<'a> {
    /// Finds the program's faults. It reads files, and asks the engine nothing.
    pub fn check(program: &'a Linked) -> Self {
        let mut evaluation = Evaluation::new(program, Some(Findings::default()));
        evaluation.start(Urn::root_stack(&program.settings.stack, &program.settings.project));
        evaluation
    }

    /// Runs a program that has passed its check.
    pub fn run(program: &'a Linked) -> Self {
        let mut evaluation = Evaluation::new(program, None);
        let name = format!("{}-{}", program.settings.project, program.settings.stack);
        let stack = Registration::new(ROOT_STACK_TYPE, name, ResourceKind::Component);
        evaluation.request(Purpose::Stack, Request::Register(Box::new(stack)));
        evaluation
    }

    fn new(program: &'a Linked, findings: Option<Findings>) -> Self {
        let count = program.template.items.len();
        Evaluation {
            program,
            findings,
            root: None,
            values: vec![None; count],
            reads_left: program.graph.dependents.iter().map(Vec::len).collect(),
            blockers: program.graph.dependency_counts.clone(),
            ready: BinaryHeap::new(),
            waiting: BTreeMap::new(),
            registering: BTreeMap::new(),
            outputs: PropertyMap::new(),
            unfinished: count,
            text_bytes: 0,
            complete: false,
            effects: Vec::new(),
            problems: Diagnostics::default(),
        }
    }

    /// Evaluates all that can be. The pass is over when this gives nothing and every earlier
    /// effect has been answered.
    pub fn advance(&mut self) -> Vec<Effect> {
        let Some(root) = self.root.clone() else { return std::mem::take(&mut self.effects) };
        while let Some(Reverse((_, item))) = self.ready.pop() {
            self.evaluate(item, &root);
        }
        if self.unfinished == 0 && self.findings.is_none() {
            self.root = None;
            let outputs = std::mem::take(&mut self.outputs);
            self.request(Purpose::Outputs, Request::RegisterOutputs { urn: root, outputs });
        }
        std::mem::take(&mut self.effects)
    }

    /// After a refusal, whatever depends on the request is left out.
    pub fn answer(&mut self, ticket: Ticket, reply: Reply) {
        match (ticket.0, reply) {
            (Purpose::Stack, Reply::Engine(Ok(Response::Resource(stack)))) => self.start(stack.urn),
            (Purpose::Resource(item), Reply::Engine(Ok(Response::Resource(registered)))) => {
                self.registered(item, registered);
            }
            (Purpose::Question(item, question), Reply::Engine(Ok(Response::Invoked(result)))) => {
                self.learn(item, question, Answer::Invoked(result));
            }
            (Purpose::Question(item, question), Reply::File(content)) => {
                self.learn(item, question, Answer::File(content));
            }
            (Purpose::Outputs, Reply::Engine(Ok(_))) => self.complete = true,
            _ => {}
        }
    }

    /// The warnings and errors, in the order of the source, and whether the pass succeeded.
    /// A run can fail with no error, when the engine refused a request.
    pub fn finish(mut self) -> (Diagnostics, bool) {
        if let Some(findings) = self.findings {
            self.problems.extend(findings.conclude(self.program));
            self.complete = true;
        }
        let position = |span: &Span| (span.file().name().to_owned(), span.range().start);
        self.problems.sort_by_cached_key(|problem| problem.span.as_ref().map(position));
        // An anchor's faults are found at each of its aliases.
        self.problems.dedup();
        let succeeded = self.complete && !self.problems.has_errors();
        (self.problems, succeeded)
    }

    fn request(&mut self, purpose: Purpose, request: Request) {
        self.effects.push(Effect::Request(Ticket(purpose), request));
    }

    fn start(&mut self, root: Urn) {
        self.root = Some(root);
        for item in 0..self.blockers.len() {
            if self.blockers[item] == 0 {
                self.schedule(item);
            }
        }
    }

    fn schedule(&mut self, item: usize) {
        let is_resource = matches!(self.program.template.items[item].kind, ItemKind::Resource(_));
        self.ready.push(Reverse((is_resource, item)));
    }

    fn evaluate(&mut self, index: usize, root: &Urn) {
        let item = &self.program.template.items[index];
        let answers = self.waiting.remove(&index).unwrap_or_default().answers;
        let checking = self.findings.is_some();
        let mut attempt = Attempt::new(self.program, item, root, &self.values, &answers, checking);
        attempt.text_bytes = self.text_bytes;
        let product = attempt.produce();
        let Attempt { problems, questions, secrets, text_bytes, .. } = attempt;
        let failed = problems.has_errors();
        if !questions.is_empty() && (checking || !failed) {
            self.waiting.insert(index, Waiting { answers, unanswered: questions.len() });
            return questions
                .into_iter()
                .for_each(|(question, request)| self.ask(index, question, request));
        }
        self.problems.extend(problems);
        if matches!(item.kind, ItemKind::Variable(_)) {
            self.text_bytes = text_bytes;
        }
        if let Some(findings) = &mut self.findings {
            let value = findings.note(self.program, index, product, secrets);
            return self.settle(index, value);
        }
        self.release_values_read_by(item);
        match product {
            _ if failed => {}
            Product::Value(value) => self.settle(index, value),
            Product::Output(value) => self.export(index, value),
            Product::Resource(registration, planned) => {
                self.registering.insert(index, planned);
                self.request(Purpose::Resource(index), Request::Register(registration));
            }
        }
    }

    fn release_values_read_by(&mut self, item: &Item) {
        for read in dependencies_of(item, &self.program.targets, &self.program.bindings) {
            self.reads_left[read] = self.reads_left[read].saturating_sub(1);
            if self.reads_left[read] == 0 {
                self.values[read] = None;
            }
        }
    }

    fn ask(&mut self, item: usize, question: Question, request: Option<Request>) {
        match (&question, request) {
            (Question::File(path), _) => {
                let path = path.to_string();
                self.effects
                    .push(Effect::ReadFile(Ticket(Purpose::Question(item, question)), path));
            }
            (_, Some(request)) => self.request(Purpose::Question(item, question), request),
            (_, None) => {}
        }
    }

    fn learn(&mut self, item: usize, question: Question, answer: Answer) {
        let Some(waiting) = self.waiting.get_mut(&item) else { return };
        waiting.answers.insert(question, answer);
        waiting.unanswered -= 1;
        if waiting.unanswered == 0 {
            self.schedule(item);
        }
    }

    fn registered(&mut self, item: usize, registered: Registered) {
        if let Some(planned) = self.registering.remove(&item) {
            self.settle(item, planned.into_datum(registered));
        }
    }

    fn export(&mut self, item: usize, value: Option<Value>) {
        let name = &self.program.template.items[item].name;
        self.outputs.extend(value.map(|value| (name.to_string(), value)));
        self.settle(item, Datum::default());
    }

    fn settle(&mut self, item: usize, value: Datum) {
        let dependents = &self.program.graph.dependents[item];
        self.values[item] = (!dependents.is_empty()).then(|| value.into());
        self.unfinished -= 1;
        for &dependent in dependents {
            self.blockers[dependent] -= 1;
            if self.blockers[dependent] == 0 {
                self.schedule(dependent);
            }
        }
    }
}
