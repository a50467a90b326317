//! A stack of `random_id`, deployed with only the calls that the protocol needs, and no journal.
//!
//! `parents.json` gives each resource's parent, by an earlier index or as null. `state.json` holds
//! the objects.

use std::fs;
use std::num::NonZeroUsize;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::Result;
use crate::msgpack::UNKNOWN;
use crate::provider::{Encoded, Provider, decode, encode};

const STATE: &str = "state.json";

struct Stack {
    provider: Provider,
    parallel: NonZeroUsize,
    parents: Vec<Option<usize>>,
}

pub async fn run(provider: &str, parallel: &str, step: &str) -> Result<()> {
    let stack = Stack {
        parents: serde_json::from_slice(&fs::read("parents.json")?)?,
        parallel: parallel.parse()?,
        provider: Provider::start(provider).await?,
    };
    let stored = || -> Result<Vec<Value>> { Ok(serde_json::from_slice(&fs::read(STATE)?)?) };
    let state = match step {
        "plan" => return stack.preview().await.map(drop),
        "refresh" => return stack.expect_no_changes(&stored()?).await,
        "apply" => stack.apply(&stack.preview().await?).await?,
        "destroy" => stack.destroy(&stored()?).await.map(|()| Vec::new())?,
        _ => return Err(format!("there is no step `{step}`").into()),
    };
    Ok(fs::write(STATE, serde_json::to_vec(&state)?)?)
}

impl Stack {
    /// With a parent's output unknown until `state` has the parent.
    fn config(&self, index: usize, state: &[Value]) -> Value {
        let hex = |parent: usize| state.get(parent).map_or(UNKNOWN, |it| it["hex"].clone());
        let keepers = self.parents[index].map(|parent| json!({"parent": hex(parent)}));
        json!({
            "b64_std": null, "b64_url": null, "byte_length": 8, "dec": null, "hex": null,
            "id": null, "keepers": keepers, "prefix": format!("p{index}"),
        })
    }

    async fn each<T>(
        &self,
        indices: std::ops::Range<usize>,
        work: impl AsyncFn(usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let work = &work;
        let calls = stream::iter(indices)
            .map(|index| async move { work(index).await.map(|result| (index, result)) });
        let mut done: Vec<_> = calls.buffer_unordered(self.parallel.get()).try_collect().await?;
        done.sort_unstable_by_key(|(index, _)| *index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    /// Runs of resources, of which each depends only on earlier runs.
    fn layers(&self) -> Vec<std::ops::Range<usize>> {
        let (mut layers, mut start) = (Vec::new(), 0);
        for (index, parent) in self.parents.iter().enumerate() {
            if parent.is_some_and(|parent| parent >= start) {
                layers.push(start..index);
                start = index;
            }
        }
        layers.push(start..self.parents.len());
        layers
    }

    async fn preview(&self) -> Result<Vec<Encoded>> {
        let plan = async |index| self.provider.plan(None, &self.config(index, &[])).await;
        self.each(0..self.parents.len(), plan).await
    }

    /// A plan from the preview serves again unless its configuration had an unknown.
    async fn apply(&self, plans: &[Encoded]) -> Result<Vec<Value>> {
        let mut state = Vec::new();
        for layer in self.layers() {
            let create = async |index| {
                let config = self.config(index, &state);
                let planned = match self.parents[index] {
                    Some(_) => self.provider.plan(None, &config).await?,
                    None => plans[index].clone(),
                };
                self.provider.apply(encode(&Value::Null)?, planned, encode(&config)?).await
            };
            let created = self.each(layer, create).await?;
            state.extend(created);
        }
        Ok(state)
    }

    async fn expect_no_changes(&self, state: &[Value]) -> Result<()> {
        let check = async |index: usize| {
            let stored = state.get(index).ok_or("the state lacks a resource")?;
            let read = self.provider.read(self.provider.upgrade(stored).await?).await?;
            let planned = self.provider.plan(Some(read), &self.config(index, state)).await?;
            match decode(&planned)? == *stored {
                true => Ok(()),
                false => Err(format!("the plan changes resource {index}").into()),
            }
        };
        self.each(0..self.parents.len(), check).await.map(drop)
    }

    async fn destroy(&self, state: &[Value]) -> Result<()> {
        let null = encode(&Value::Null)?;
        let delete = async |index: usize| {
            let stored = state.get(index).ok_or("the state lacks a resource")?;
            let prior = self.provider.upgrade(stored).await?;
            let planned = self.provider.plan_delete(prior.clone()).await?;
            match self.provider.apply(prior, planned, null.clone()).await? {
                Value::Null => Ok(()),
                _ => Err(format!("resource {index} is still there").into()),
            }
        };
        for layer in self.layers().into_iter().rev() {
            self.each(layer, &delete).await?;
        }
        Ok(())
    }
}
