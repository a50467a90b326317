//! Ingestion from file stores and Kafka.

use plumb_provider_sdk::{Choice, Data};

use super::StringMap;

#[derive(Data)]
pub(crate) struct GoogleDriveOptions {
    entity_type: Option<GoogleDriveEntity>,
    file_ingestion_options: Option<FileIngestionOptions>,
    url: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum GoogleDriveEntity {
    File,
    FileMetadata,
    Permission,
}

#[derive(Data)]
pub(crate) struct FileIngestionOptions {
    corrupt_record_column: Option<String>,
    file_filters: Option<Vec<FileFilter>>,
    format: Option<FileFormat>,
    format_options: Option<StringMap>,
    #[field(exact)]
    ignore_corrupt_files: Option<bool>,
    #[field(exact)]
    infer_column_types: Option<bool>,
    #[field(exact)]
    reader_case_sensitive: Option<bool>,
    rescued_data_column: Option<String>,
    schema_evolution_mode: Option<SchemaEvolution>,
    schema_hints: Option<String>,
    single_variant_column: Option<String>,
}

#[derive(Data)]
pub(crate) struct FileFilter {
    modified_after: Option<String>,
    modified_before: Option<String>,
    path_filter: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum FileFormat {
    Avro,
    Binaryfile,
    Csv,
    Excel,
    Json,
    Orc,
    Parquet,
    Xml,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum SchemaEvolution {
    AddNewColumns,
    AddNewColumnsWithTypeWidening,
    FailOnNewColumns,
    None,
    Rescue,
}

#[derive(Data)]
pub(crate) struct OneDriveOptions {
    entity_type: Option<OneDriveEntity>,
    file_ingestion_options: Option<FileIngestionOptions>,
    url: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum OneDriveEntity {
    File,
    FileMetadata,
}

#[derive(Data)]
pub(crate) struct SharepointOptions {
    entity_type: Option<SharepointEntity>,
    file_ingestion_options: Option<FileIngestionOptions>,
    url: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum SharepointEntity {
    File,
    FileMetadata,
    List,
    Permission,
}

#[derive(Data)]
pub(crate) struct KafkaOptions {
    client_config: Option<StringMap>,
    key_transformer: Option<Transformer>,
    #[field(exact)]
    max_offsets_per_trigger: Option<i64>,
    starting_offset: Option<String>,
    topic_pattern: Option<String>,
    topics: Option<Vec<String>>,
    value_transformer: Option<Transformer>,
}

#[derive(Data)]
pub(crate) struct Transformer {
    avro_options: Option<AvroTransformerOptions>,
    format: Option<TransformerFormat>,
    input_column: Option<String>,
    json_options: Option<JsonTransformerOptions>,
    output_column: Option<String>,
    protobuf_options: Option<ProtobufTransformerOptions>,
}

#[derive(Data)]
pub(crate) struct AvroTransformerOptions {
    parse_mode: Option<ParseMode>,
    schema: Option<String>,
    schema_file_path: Option<String>,
    schema_registry: Option<SchemaRegistryConfig>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ParseMode {
    Failfast,
    Permissive,
}

#[derive(Data)]
pub(crate) struct SchemaRegistryConfig {
    confluent_options: Option<ConfluentSchemaRegistryOptions>,
    connection_name: Option<String>,
    protobuf_message_name: Option<String>,
}

#[derive(Data)]
pub(crate) struct ConfluentSchemaRegistryOptions {
    subject: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TransformerFormat {
    Avro,
    Json,
    Protobuf,
    String,
}

#[derive(Data)]
pub(crate) struct JsonTransformerOptions {
    #[field(exact)]
    as_variant: Option<bool>,
    schema: Option<String>,
    schema_evolution_mode: Option<SchemaEvolution>,
    schema_file_path: Option<String>,
    schema_hints: Option<String>,
}

#[derive(Data)]
pub(crate) struct ProtobufTransformerOptions {
    desc_file_path: Option<String>,
    message_name: Option<String>,
    parse_mode: Option<ParseMode>,
    #[field(exact)]
    recursive_fields_max_depth: Option<i64>,
    schema_registry: Option<SchemaRegistryConfig>,
}
