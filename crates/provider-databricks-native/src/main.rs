fn main() -> std::process::ExitCode {
    plumb_provider_sdk::serve::<plumb_provider_databricks_native::Workspace>()
}
