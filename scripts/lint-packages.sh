# shellcheck shell=bash disable=SC2154
# Lints what generated SDKs have in common, and the programs that test them. Their types are checked
# by the tests, within whole SDKs. Sourced by .ci/run, after lint-languages.sh.

runtime=crates/codegen/runtime

check node_tool node-tools biome check --error-on-warnings --indent-style=space --line-width=100 \
  "$runtime" tests/packages/index.ts
check "$linters/ruff" check --line-length 100 "$runtime"
check "$linters/ruff" format --check --line-length 100 "$runtime"
check unformatted_go "$runtime" tests/packages
