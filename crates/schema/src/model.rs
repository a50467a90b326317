use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_value::Value;

/// What a package offers, whichever protocol its provider speaks. Large packages have thousands
/// of types, so each is decoded when first asked for. Errors say why a definition is malformed.
pub trait PackageSchema: Send + Sync {
    fn name(&self) -> &str;

    fn version(&self) -> Option<&str>;

    /// The provider resource. Its inputs are the package's configuration.
    fn provider(&self) -> Result<Arc<ResourceSchema>, String>;

    fn resource_tokens(&self) -> Vec<String>;

    fn function_tokens(&self) -> Vec<String>;

    /// By full token, such as `random:index/id:Id`.
    fn resource(&self, token: &str) -> Result<Option<Arc<ResourceSchema>>, String>;

    fn function(&self, token: &str) -> Result<Option<Arc<FunctionSchema>>, String>;

    /// The definition behind a [`Type::Named`].
    fn named_type(&self, token: &str) -> Result<Option<Type>, String>;

    /// The whole schema in Pulumi's JSON format.
    fn document(&self) -> Result<String, String> {
        crate::export::document(self)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Bool,
    Integer,
    Number,
    String,
    /// An asset; Pulumi lets an archive stand in for one.
    Asset,
    Archive,
    Array(Box<Type>),
    Map(Box<Type>),
    Object(Arc<ObjectType>),
    Enum {
        underlying: Box<Type>,
        values: Vec<Value>,
    },
    Union(Vec<Type>),
    /// A reference to a resource of this type.
    Resource(String),
    /// A type defined elsewhere in the package, which may be recursive.
    Named(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectType {
    pub properties: BTreeMap<String, Property>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub value_type: Type,
    /// For an input, the program must set it. For an output, it is always present.
    pub required: bool,
    pub secret: bool,
    pub replace_on_changes: bool,
    pub default: Option<Value>,
    /// Environment variables that supply the default, first match first.
    pub default_from_environment: Vec<String>,
    /// The only value that the property can have.
    pub constant: Option<Value>,
    pub deprecation: Option<String>,
    pub description: Option<String>,
    /// Terraform's spelling, where it differs, so that an error can offer ours.
    pub terraform_name: Option<String>,
}

impl Property {
    pub fn optional(value_type: Type) -> Self {
        Property {
            value_type,
            required: false,
            secret: false,
            replace_on_changes: false,
            default: None,
            default_from_environment: Vec::new(),
            constant: None,
            deprecation: None,
            description: None,
            terraform_name: None,
        }
    }

    pub fn required(value_type: Type) -> Self {
        Property { required: true, ..Property::optional(value_type) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceSchema {
    pub token: String,
    pub inputs: ObjectType,
    pub outputs: ObjectType,
    /// What a read of an existing resource may be given.
    pub state_inputs: Option<ObjectType>,
    /// Built by the provider's `Construct`.
    pub is_component: bool,
    /// Earlier tokens of this type.
    pub type_aliases: Vec<String>,
    pub deprecation: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionSchema {
    pub token: String,
    pub inputs: ObjectType,
    /// Anything but an object arrives as the single value of the provider's reply.
    pub returns: Type,
    pub deprecation: Option<String>,
    pub description: Option<String>,
}
