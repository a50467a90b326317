# shellcheck shell=bash disable=SC2154
# Databricks' Python SDK, which runs against the stand-in and is compared with the provider's schema.

databricks_sdk=databricks-sdk==0.178.0
once databricks "$databricks_sdk" python_environment "$cache/conda/bin/python" "$cache/databricks" "$databricks_sdk"
