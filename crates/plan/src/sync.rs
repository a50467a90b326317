//! Waiting between tasks, strictly first come, first served. The usual async locks read the clock
//! to be fair, which would make runs unrepeatable.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::pin::pin;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::FutureExt;

pub(crate) struct Semaphore {
    /// Below zero while a lent permit has been called back and not yet returned.
    free: Cell<isize>,
    waiters: RefCell<VecDeque<oneshot::Sender<()>>>,
    /// Those who stepped aside and want their permit back. They go before the waiters.
    returning: RefCell<VecDeque<oneshot::Sender<()>>>,
    aside: Cell<usize>,
}

pub(crate) struct Permit(Rc<Semaphore>);

impl Semaphore {
    pub fn new(permits: usize) -> Rc<Self> {
        let free = Cell::new(permits.min(isize::MAX as usize / 2) as isize);
        let (waiters, returning, aside) = Default::default();
        Rc::new(Semaphore { free, waiters, returning, aside })
    }

    pub async fn acquire(self: Rc<Self>) -> Permit {
        self.take(&self.waiters).await;
        Permit(self)
    }

    async fn take(&self, queue: &RefCell<VecDeque<oneshot::Sender<()>>>) {
        if self.free.get() > 0 {
            self.free.set(self.free.get() - 1);
        } else {
            let (sender, turn) = oneshot::channel();
            queue.borrow_mut().push_back(sender);
            let _ = turn.await;
        }
    }

    fn release(&self) {
        let mut queues = [&self.returning, &self.waiters].into_iter();
        let next = || queues.find_map(|queue| queue.borrow_mut().pop_front());
        match (self.free.get() >= 0).then(next).flatten() {
            Some(next) => drop(next.send(())),
            None => self.free.set(self.free.get() + 1),
        }
    }

    /// Lets others use the caller's permit while it waits for one of them.
    pub async fn lend_during<T>(&self, waiting: impl Future<Output = T>) -> T {
        let mut waiting = pin!(waiting);
        if let Some(result) = waiting.as_mut().now_or_never() {
            return result;
        }
        self.release();
        let result = waiting.await;
        self.free.set(self.free.get() - 1);
        result
    }

    /// Gives up the caller's permit while it waits, unless `most` have done so, and queues for it.
    pub async fn step_aside_during<T>(&self, most: usize, waiting: impl Future<Output = T>) -> T {
        if self.aside.get() >= most {
            return waiting.await;
        }
        self.aside.set(self.aside.get() + 1);
        self.release();
        let result = waiting.await;
        self.take(&self.returning).await;
        self.aside.set(self.aside.get() - 1);
        result
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.release();
    }
}

/// A lock for each key that somebody holds or waits for.
pub(crate) struct Locks<K>(RefCell<BTreeMap<K, Rc<Semaphore>>>);

pub(crate) struct Lock<'a, K: Ord> {
    locks: &'a Locks<K>,
    key: K,
    permit: Option<Permit>,
}

impl<K: Ord + Clone> Locks<K> {
    pub fn new() -> Self {
        Locks(RefCell::default())
    }

    pub async fn lock(&self, key: K) -> Lock<'_, K> {
        let semaphore =
            Rc::clone(self.0.borrow_mut().entry(key.clone()).or_insert_with(|| Semaphore::new(1)));
        let permit = Some(semaphore.acquire().await);
        Lock { locks: self, key, permit }
    }
}

impl<K: Ord> Drop for Lock<'_, K> {
    fn drop(&mut self) {
        self.permit = None;
        let mut by_key = self.locks.0.borrow_mut();
        if by_key.get(&self.key).is_some_and(|semaphore| Rc::strong_count(semaphore) == 1) {
            by_key.remove(&self.key);
        }
    }
}

/// Results that are worked out once for each key, however many tasks ask at the same time.
pub(crate) struct Memo<K, V> {
    results: RefCell<BTreeMap<K, V>>,
    working: Locks<K>,
}

impl<K: Ord + Clone, V: Clone> Memo<K, V> {
    pub fn new() -> Self {
        Memo { results: RefCell::default(), working: Locks::new() }
    }

    pub async fn get_or<F: Future<Output = V>>(&self, key: &K, work: impl FnOnce() -> F) -> V {
        let known = || self.results.borrow().get(key).cloned();
        if let Some(result) = known() {
            return result;
        }
        let _turn = self.working.lock(key.clone()).await;
        if let Some(result) = known() {
            return result;
        }
        // Boxed, so that the many callers who find a result do not carry room for the work.
        let result = Box::pin(work()).await;
        self.results.borrow_mut().entry(key.clone()).or_insert(result).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_forgotten_only_when_nobody_holds_or_awaits_it() {
        let locks = Locks::new();
        let held = locks.lock(0).now_or_never().unwrap();
        (1..100).for_each(|key| drop(locks.lock(key).now_or_never().unwrap()));
        assert_eq!(locks.0.borrow().len(), 1);
        let (mut second, mut third) = (pin!(locks.lock(0)), pin!(locks.lock(0)));
        assert!(second.as_mut().now_or_never().is_none());
        drop(held);
        // The second has its turn, though it has not yet woken to take it.
        assert!(third.as_mut().now_or_never().is_none());
        drop(second.now_or_never().unwrap());
        drop(third.now_or_never().unwrap());
        assert!(locks.0.borrow().is_empty());
    }
}
