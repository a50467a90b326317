# shellcheck shell=bash disable=SC2154
# The chart repository and OCI registry that the tests of Helm releases start on loopback.

once charts "$(cat tests/servers/charts/*)" \
  env CGO_ENABLED=0 go -C tests/servers/charts build -buildvcs=false -o "$cache/charts/" .
