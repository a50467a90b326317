//! The calls that the machine asks its driver to make, and their replies.

use plumb_model::{
    CheckRequest, ConfigureRequest, ConstructRequest, Constructed, CreateRequest, DeleteRequest,
    Diff, DiffRequest, InvokeRequest, PackageSpec, ProviderTraits, ReadRequest, Recovery,
    RemoteObject, UpdateRequest,
};
use plumb_value::{PropertyMap, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId(pub(crate) u64);

/// One configured provider instance, for the length of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderKey(pub(crate) u64);

/// Each is answered by the [`Reply`] that wraps the result of the port method of the same name.
#[derive(Clone, Debug)]
pub enum Call {
    HashAssets(Value),
    CheckConfig(PackageSpec, CheckRequest),
    DiffConfig(PackageSpec, DiffRequest),
    Configure(ProviderKey, PackageSpec, ConfigureRequest),
    Provider(ProviderKey, ProviderCall),
}

#[derive(Clone, Debug)]
pub enum ProviderCall {
    Check(CheckRequest),
    Diff(DiffRequest),
    ConfirmAbsent(CreateRequest),
    Create(CreateRequest),
    RecoverCreate(CreateRequest),
    Read(ReadRequest),
    Update(UpdateRequest),
    Delete(DeleteRequest),
    Invoke(InvokeRequest),
    Construct(Box<ConstructRequest>),
}

macro_rules! replies {
    ($($variant:ident($payload:ty)),* $(,)?) => {
        #[derive(Clone, Debug)]
        pub enum Reply {
            $($variant($payload)),*
        }

        $(
            impl From<$payload> for Reply {
                fn from(payload: $payload) -> Self {
                    Reply::$variant(payload)
                }
            }

            impl TryFrom<Reply> for $payload {
                type Error = ();

                fn try_from(reply: Reply) -> Result<Self, ()> {
                    match reply {
                        Reply::$variant(payload) => Ok(payload),
                        _ => Err(()),
                    }
                }
            }
        )*
    };
}

replies! {
    Hashed(Value),
    Properties(PropertyMap),
    Diff(Diff),
    Traits(ProviderTraits),
    Object(RemoteObject),
    Found(Found),
    Recovery(Recovery),
    Constructed(Constructed),
    Done(()),
}

/// The result of a read: `None` when the object does not exist.
#[derive(Clone, Debug)]
pub struct Found(pub Option<RemoteObject>);
