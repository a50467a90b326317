//! Turns effects and the inputs that answer them into things that a task can await.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};

use futures_channel::oneshot;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Aftermath, ProviderError, ProviderResult};
use plumb_state::JournalEntry;

use crate::{Answer, Call, CallId, Effect, Errand, ProviderKey, Reply};

#[derive(Default)]
pub(crate) struct Outside {
    effects: RefCell<Vec<Effect>>,
    next_number: Cell<u64>,
    calls: RefCell<BTreeMap<CallId, oneshot::Sender<ProviderResult<Reply>>>>,
    pub takes_errands: Cell<bool>,
    errands: RefCell<Vec<(CallId, Errand)>>,
    answers: RefCell<BTreeMap<CallId, oneshot::Sender<Result<Answer, Diagnostics>>>>,
    appended: Cell<usize>,
    durable: Cell<usize>,
    journal_lost: Cell<bool>,
    /// Who waits for how many entries to be durable, in rising order.
    durability_waiters: RefCell<VecDeque<(usize, oneshot::Sender<()>)>>,
}

impl Outside {
    pub fn push(&self, effect: Effect) {
        self.effects.borrow_mut().push(effect);
    }

    pub fn take_effects(&self) -> Vec<Effect> {
        self.effects.take()
    }

    fn number(&self) -> u64 {
        self.next_number.replace(self.next_number.get() + 1)
    }

    pub fn new_provider_key(&self) -> ProviderKey {
        ProviderKey(self.number())
    }

    pub fn call<T: TryFrom<Reply>>(
        &self,
        call: Call,
    ) -> impl Future<Output = ProviderResult<T>> + use<T> {
        let (id, (sender, receiver)) = (CallId(self.number()), oneshot::channel());
        self.calls.borrow_mut().insert(id, sender);
        self.push(Effect::Call(id, call));
        async {
            let mismatch = || ProviderError {
                diagnostics: Diagnostic::error(
                    "internal error: a call got the wrong kind of reply",
                )
                .into(),
                aftermath: Aftermath::Unknown,
            };
            T::try_from(receiver.await.map_err(|_| mismatch())??).map_err(|_| mismatch())
        }
    }

    pub fn deliver(&self, id: CallId, reply: ProviderResult<Reply>) {
        if let Some(sender) = self.calls.borrow_mut().remove(&id) {
            let _ = sender.send(reply);
        }
    }

    pub async fn send_on(&self, errand: Errand) -> Result<Answer, Diagnostics> {
        if !self.takes_errands.get() {
            return Ok(Answer::Done);
        }
        let (id, (sender, receiver)) = (CallId(self.number()), oneshot::channel());
        self.answers.borrow_mut().insert(id, sender);
        self.errands.borrow_mut().push((id, errand));
        receiver.await.map_err(|_| Diagnostic::error("internal error: an errand was lost"))?
    }

    pub fn take_errands(&self) -> Vec<(CallId, Errand)> {
        self.errands.take()
    }

    pub fn answer(&self, id: CallId, answer: Result<Answer, Diagnostics>) {
        if let Some(sender) = self.answers.borrow_mut().remove(&id) {
            let _ = sender.send(answer);
        }
    }

    pub fn append(&self, entry: JournalEntry) {
        self.appended.set(self.appended.get() + 1);
        if !self.journal_lost.get() {
            self.push(Effect::Append(entry));
        }
    }

    pub fn has_appended(&self) -> bool {
        self.appended.get() > 0
    }

    /// Waits until all that was appended so far is durable; false if it never will be.
    pub async fn flush(&self) -> bool {
        if self.journal_lost.get() || self.durable.get() == self.appended.get() {
            return !self.journal_lost.get();
        }
        let (sender, receiver) = oneshot::channel();
        self.durability_waiters.borrow_mut().push_back((self.appended.get(), sender));
        receiver.await.is_ok()
    }

    pub fn acknowledge(&self, count: usize) {
        self.durable.set(self.durable.get() + count);
        let mut waiters = self.durability_waiters.borrow_mut();
        while let Some((_, sender)) =
            waiters.pop_front_if(|(needed, _)| *needed <= self.durable.get())
        {
            let _ = sender.send(());
        }
    }

    pub fn lose_journal(&self) {
        self.journal_lost.set(true);
        self.durability_waiters.borrow_mut().clear();
    }
}
