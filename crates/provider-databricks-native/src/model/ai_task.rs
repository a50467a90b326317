//! Tasks that train or call models.

use plumb_provider_sdk::{Choice, Data};

use super::common::Source;

#[derive(Data)]
pub(crate) struct AiFunctionTask {
    output: QualifiedName,
    ai_classify: Option<AiClassifyFunction>,
    ai_extract: Option<AiExtractFunction>,
    ai_parse_document: Option<AiParseDocumentFunction>,
    delta_table: Option<DeltaTableSource>,
    volume: Option<VolumeSource>,
}

#[derive(Data)]
pub(crate) struct QualifiedName {
    catalog: Option<String>,
    schema: Option<String>,
    table: Option<String>,
}

#[derive(Data)]
pub(crate) struct AiClassifyFunction {
    version: String,
    #[field(exact)]
    enable_confidence_scores: Option<bool>,
    #[field(exact)]
    enable_rationales: Option<bool>,
    inline_labels: Option<AiLabels>,
    instructions: Option<String>,
    #[field(exact)]
    multilabel: Option<bool>,
}

#[derive(Data)]
pub(crate) struct AiLabels {
    #[field(required)]
    labels: Vec<AiLabel>,
}

#[derive(Data)]
pub(crate) struct AiLabel {
    name: String,
    description: Option<String>,
}

#[derive(Data)]
pub(crate) struct AiExtractFunction {
    version: String,
    #[field(exact)]
    enable_citations: Option<bool>,
    #[field(exact)]
    enable_confidence_scores: Option<bool>,
    instructions: Option<String>,
    mode: Option<AiExtractFunctionMode>,
    schema: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AiExtractFunctionMode {
    ModePrecision,
}

#[derive(Data)]
pub(crate) struct AiParseDocumentFunction {
    version: String,
    description_element_types: Option<Vec<DescribedElement>>,
    image_output_path: Option<String>,
    page_range: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "DESCRIPTION_ELEMENT_TYPE_")]
pub(crate) enum DescribedElement {
    All,
    Figure,
}

#[derive(Data)]
pub(crate) struct DeltaTableSource {
    table_name: String,
    input_column: String,
    merge_key_columns: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct VolumeSource {
    volume_path: String,
}

#[derive(Data)]
pub(crate) struct AiRuntimeTask {
    experiment: String,
    #[field(required)]
    deployments: Vec<AiDeployment>,
    code_source_path: Option<String>,
    docker_image_url: Option<String>,
    mlflow_artifact_location: Option<String>,
    mlflow_experiment_directory: Option<String>,
    mlflow_run: Option<String>,
    priority_class: Option<AiPriority>,
    unity_catalog_image_path: Option<String>,
}

#[derive(Data)]
pub(crate) struct AiDeployment {
    compute: AiCompute,
    command_path: Option<String>,
    name: Option<String>,
}

#[derive(Data)]
pub(crate) struct AiCompute {
    accelerator_type: AiAccelerator,
    #[field(exact)]
    accelerator_count: i64,
    accelerator_pool_id: Option<String>,
    provisioned_capacity_id: Option<String>,
}

#[derive(Choice)]
pub(crate) enum AiAccelerator {
    #[choice(name = "GPU_1xA10")]
    A10x1,
    #[choice(name = "GPU_1xH100")]
    H100x1,
    #[choice(name = "GPU_1xRTX6000")]
    Rtx6000x1,
    #[choice(name = "GPU_8xB300")]
    B300x8,
    #[choice(name = "GPU_8xH100")]
    H100x8,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AiPriority {
    High,
    Normal,
    Preemptable,
}

#[derive(Data)]
pub(crate) struct GenAiComputeTask {
    dl_runtime_image: String,
    command: Option<String>,
    compute: Option<GpuCompute>,
    mlflow_experiment_name: Option<String>,
    source: Option<Source>,
    training_script_path: Option<String>,
    yaml_parameters: Option<String>,
    yaml_parameters_file_path: Option<String>,
}

#[derive(Data)]
pub(crate) struct GpuCompute {
    #[field(exact)]
    num_gpus: i64,
    gpu_node_pool_id: Option<String>,
    gpu_type: Option<String>,
}
