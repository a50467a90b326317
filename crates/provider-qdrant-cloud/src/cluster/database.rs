//! Settings of the database that a cluster runs.

use plumb_provider_sdk::{Choice, Data};

use crate::kubernetes::SecretKeyRef;

#[derive(Clone, Data)]
#[data(blocks)]
pub struct DatabaseConfiguration {
    /// Defaults for new collections.
    #[field(defaulted)]
    collection: Option<CollectionDefaults>,
    /// Storage settings.
    #[field(defaulted)]
    storage: Option<DatabaseStorage>,
    /// Access to the database.
    #[field(defaulted)]
    pub service: Option<DatabaseService>,
    /// How much the database logs. Hybrid only.
    #[field(defaulted)]
    log_level: Option<DatabaseLogLevel>,
    /// The database's certificate. Hybrid only.
    #[field(defaulted)]
    tls: Option<DatabaseTls>,
    /// Cloud inference. Managed clusters only.
    #[field(defaulted)]
    inference: Option<Inference>,
    /// The audit log.
    #[field(defaulted)]
    audit_logging: Option<AuditLogging>,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct CollectionDefaults {
    /// How many copies each shard has.
    #[field(defaulted, min = 1)]
    replication_factor: Option<u32>,
    /// How many copies must confirm a write.
    #[field(defaulted, min = 1)]
    write_consistency_factor: Option<i32>,
    /// Defaults for vectors.
    #[field(defaulted)]
    vectors: Option<VectorDefaults>,
}

#[derive(Clone, Data)]
struct VectorDefaults {
    /// Keep vectors on disk instead of in memory.
    #[field(defaulted, exact)]
    on_disk: Option<bool>,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct DatabaseStorage {
    /// Performance tuning.
    #[field(defaulted)]
    performance: Option<StoragePerformance>,
}

#[derive(Clone, Data)]
struct StoragePerformance {
    /// CPUs for optimisation: 0 chooses by itself, and a negative number leaves that many free.
    #[field(defaulted, exact)]
    optimizer_cpu_budget: Option<i32>,
    /// Rescore with asynchronous I/O.
    #[field(defaulted, exact)]
    async_scorer: Option<bool>,
}

#[derive(Clone, Data)]
#[data(blocks)]
pub struct DatabaseService {
    /// The secret that holds the key for full access. Hybrid only.
    #[field(defaulted)]
    api_key: Option<SecretKeyRef>,
    /// The secret that holds the key for reading. Hybrid only.
    #[field(defaulted)]
    read_only_api_key: Option<SecretKeyRef>,
    /// Role-based access with JSON web tokens. Once on, it cannot be turned off.
    #[field(defaulted, exact)]
    pub jwt_rbac: Option<bool>,
    /// Ask for a cluster without role-based access when that setting is omitted.
    #[field(local, deprecated = "turn role-based access off explicitly instead")]
    pub force_include_jwt_rbac: Option<bool>,
    /// Serve TLS from the database itself. Hybrid only.
    #[field(defaulted, exact)]
    enable_tls: Option<bool>,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct DatabaseTls {
    /// The secret that holds the certificate chain.
    cert: SecretKeyRef,
    /// The secret that holds the private key.
    key: SecretKeyRef,
}

#[derive(Clone, Data)]
struct Inference {
    /// Whether the database may use cloud inference.
    #[field(defaulted, exact)]
    enabled: Option<bool>,
}

#[derive(Clone, Data)]
struct AuditLogging {
    /// Whether the audit log is written.
    #[field(defaulted, exact)]
    enabled: Option<bool>,
    /// How often a new file is started.
    #[field(defaulted)]
    rotation: Option<AuditLogRotation>,
    /// How many files are kept.
    #[field(defaulted, min = 1, max = 1000)]
    max_log_files: Option<u32>,
    /// Take the client's address from `X-Forwarded-For`. Hybrid only.
    #[field(defaulted, exact)]
    trust_forwarded_headers: Option<bool>,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "AUDIT_LOG_ROTATION_")]
enum AuditLogRotation {
    Daily = 1,
    Hourly = 2,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "DATABASE_CONFIGURATION_LOG_LEVEL_")]
enum DatabaseLogLevel {
    Trace = 1,
    Debug = 2,
    Info = 3,
    Warn = 4,
    Error = 5,
    Off = 6,
}
