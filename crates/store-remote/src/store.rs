use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use plumb_store::{BlobStore, Claim, Listed};

use crate::bucket::Bucket;
use crate::claim::RemoteClaim;
use crate::{journal, lease};

pub(crate) struct RemoteStore(pub Arc<Bucket>);

#[async_trait]
impl BlobStore for RemoteStore {
    fn locate(&self, key: &str) -> String {
        self.0.locate(key)
    }

    async fn get(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.get(key).await?.map(|object| object.content.into()))
    }

    async fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        self.0.list(folder).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.0.delete(key).await
    }

    async fn claim(
        &self,
        key: &str,
        content: Vec<u8>,
        _scratch: &str,
    ) -> io::Result<Option<Arc<dyn Claim>>> {
        let claim = RemoteClaim::create(Arc::clone(&self.0), key, content.into()).await?;
        Ok(claim.map(|claim| Arc::new(claim) as Arc<dyn Claim>))
    }

    fn witness(&self) -> Option<String> {
        None
    }

    async fn is_abandoned(&self, _key: &str) -> bool {
        false
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn is_deserted(&self, key: &str) -> bool {
        self.0.driver.is_deserted(&self.0.whole(key)).await.unwrap_or(false)
    }

    async fn outwait_holder(&self) {
        lease::outwait().await;
    }

    async fn get_appended(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        journal::read(&self.0, key).await
    }

    async fn has_appended(&self, key: &str) -> io::Result<bool> {
        Ok(journal::Head::read(&self.0, key).await?.0.journal.is_some())
    }
}
