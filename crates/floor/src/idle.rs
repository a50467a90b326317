//! A Pulumi provider that does nothing, so that a run's time is the program's and the engine's.

use plumb_provider_sdk::{Context, Data, Description, Package, Provider, Resource, Result};

pub struct Idle;

#[derive(Data)]
pub struct Settings {}

impl Provider for Idle {
    type Config = Settings;

    fn package() -> Package<Self> {
        Package::new("idle", Some("1.0.0")).resource::<Item>()
    }

    async fn configure(_: Settings, _: &Context) -> Result<Self> {
        Ok(Idle)
    }
}

/// It exists only in the state.
#[derive(Data)]
struct Item {
    text: String,
    size: u32,
    /// The text again.
    #[field(output)]
    echo: String,
}

impl Item {
    fn echoed(self) -> Self {
        Item { echo: self.text.clone(), ..self }
    }
}

impl Resource for Item {
    type Provider = Idle;

    fn describe() -> Description {
        Description::new("Item")
    }

    async fn create(self, _: &Idle, _: &Context) -> Result<(String, Self)> {
        Ok((self.text.clone(), self.echoed()))
    }

    async fn read(self, _: &str, _: &Idle, _: &Context) -> Result<Option<Self>> {
        Ok(Some(self.echoed()))
    }

    async fn update(self, _: &str, _: Self, _: &Idle, _: &Context) -> Result<Self> {
        Ok(self.echoed())
    }

    async fn delete(self, _: &str, _: &Idle, _: &Context) -> Result<()> {
        Ok(())
    }
}
