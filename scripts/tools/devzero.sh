# shellcheck shell=bash disable=SC2154
# DevZero's published Python SDK, whose programs must run on our provider. It joins Pulumi's SDK
# through PYTHONPATH.

devzero_packages=(pulumi-devzero==0.2.0 parver==0.5 Arpeggio==2.0.2 attrs==25.3.0)

once devzero "${devzero_packages[*]}" "$cache/python/bin/python" -m pip install --quiet \
  --disable-pip-version-check --no-deps --target "$cache/devzero" "${devzero_packages[@]}"
