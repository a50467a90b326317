//! A provider's typed code behind calls that take and give property values.

use std::marker::PhantomData;

use async_trait::async_trait;
use plumb_value::Value;

use crate::{Context, DataSource, Plan, Readiness, Resource, Result};

pub(crate) struct Typed<T>(pub PhantomData<T>);

#[async_trait]
pub(crate) trait Operations<P>: Send + Sync {
    async fn create(&self, wanted: &Value, provider: &P, cx: &Context) -> Result<(String, Value)>;

    async fn read(
        &self,
        id: &str,
        old: &Value,
        provider: &P,
        cx: &Context,
    ) -> Result<Option<Value>>;

    async fn update(
        &self,
        id: &str,
        sides: [&Value; 2],
        provider: &P,
        cx: &Context,
    ) -> Result<Value>;

    async fn delete(&self, id: &str, old: &Value, provider: &P, cx: &Context) -> Result<()>;

    fn readiness(&self, object: &Value, provider: &P) -> Result<Readiness>;

    fn plan(&self, sides: [&Value; 2], plan: &mut Plan) -> Result<()>;
}

#[async_trait]
pub(crate) trait Lookup<P>: Send + Sync {
    async fn read(&self, arguments: &Value, provider: &P, cx: &Context) -> Result<Value>;
}

#[async_trait]
impl<P: Sync, R: Resource<Provider = P>> Operations<P> for Typed<R> {
    async fn create(&self, wanted: &Value, provider: &P, cx: &Context) -> Result<(String, Value)> {
        let (id, made) = R::from_value(wanted)?.create(provider, cx).await?;
        Ok((id, made.to_value()))
    }

    async fn read(
        &self,
        id: &str,
        old: &Value,
        provider: &P,
        cx: &Context,
    ) -> Result<Option<Value>> {
        Ok(R::from_value(old)?.read(id, provider, cx).await?.map(|found| found.to_value()))
    }

    async fn update(
        &self,
        id: &str,
        sides: [&Value; 2],
        provider: &P,
        cx: &Context,
    ) -> Result<Value> {
        let [old, wanted] = sides.map(R::from_value);
        Ok(wanted?.update(id, old?, provider, cx).await?.to_value())
    }

    async fn delete(&self, id: &str, old: &Value, provider: &P, cx: &Context) -> Result<()> {
        R::from_value(old)?.delete(id, provider, cx).await
    }

    fn readiness(&self, object: &Value, provider: &P) -> Result<Readiness> {
        Ok(R::from_value(object)?.readiness(provider))
    }

    fn plan(&self, sides: [&Value; 2], plan: &mut Plan) -> Result<()> {
        let [old, wanted] = sides.map(R::from_value);
        wanted?.plan(&old?, plan);
        Ok(())
    }
}

#[async_trait]
impl<P: Sync, D: DataSource<Provider = P>> Lookup<P> for Typed<D> {
    async fn read(&self, arguments: &Value, provider: &P, cx: &Context) -> Result<Value> {
        Ok(D::from_value(arguments)?.read(provider, cx).await?.to_value())
    }
}
