# shellcheck shell=bash
# Installs the tools that tests and linters need. Sourced from the root of the repository.
# crates/testkit/src/tools.rs knows the same layout.

cache=${PLUMB_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/plumb-test}
rattler_spec=py-rattler==0.28.0
go_spec=go-nocgo=1.26.3

say() { printf '==> %s\n' "$*" >&2; }

# once NAME RECIPE COMMAND...: makes $cache/NAME with COMMAND, unless it was made from this RECIPE.
# The recipe is written last, so an install that was cut off starts again.
once() {
  local folder=$cache/$1 recipe=$2
  shift 2
  if [[ -f $folder/.recipe && $(<"$folder/.recipe") == "$recipe" ]]; then return; fi
  say "installing $folder"
  rm -rf "$folder"
  "$@"
  printf '%s\n' "$recipe" >"$folder/.recipe"
}

# python_environment PYTHON FOLDER PIP-ARGUMENTS...
python_environment() {
  "$1" -m venv "$2"
  "$2/bin/python" -m pip install --quiet --disable-pip-version-check "${@:3}"
}

# conda_environment FOLDER SPEC...
conda_environment() {
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
  elif command -v python3 >/dev/null; then
    once rattler "$rattler_spec" python_environment python3 "$cache/rattler" "$rattler_spec"
    "$cache/rattler/bin/python" scripts/conda_install.py "$@"
  else
    say "the test tools need micromamba or python3, and neither is on PATH"
    return 1
  fi
}

install_conda_packages() {
  local spec specs=()
  while read -r spec; do specs+=("$spec"); done < <(grep '^[a-z]' scripts/conda-packages.txt)
  once conda "${specs[*]}" conda_environment "$cache/conda" "${specs[@]}"
}

install_python_packages() {
  local file files=(scripts/linters.txt tests/providers/requirements.txt) arguments=("$rattler_spec")
  for file in "${files[@]}"; do arguments+=(--requirement "$file"); done
  once python "$rattler_spec $(grep '^python=' scripts/conda-packages.txt; cat "${files[@]}")" \
    python_environment "$cache/conda/bin/python" "$cache/python" "${arguments[@]}"
}

build_go_providers() {
  if ! command -v go >/dev/null; then
    once go "$go_spec" conda_environment "$cache/go" "$go_spec"
    export PATH=$PATH:$cache/go/bin
  fi
  say "building the Go test providers"
  CGO_ENABLED=0 go -C tests/providers/go build -buildvcs=false -o "$cache/providers/" ./...
}

# Each file of scripts/tools installs one more set, and has the folders that it makes to itself.
install_tool_sets() {
  local file
  for file in scripts/tools/*.sh; do
    # shellcheck source=/dev/null
    if [[ -f $file ]]; then source "$file"; fi
  done
}

install_tools() {
  mkdir -p "$cache"
  # Tests run in other folders, so a relative path would mean something else to them.
  cache=$(cd "$cache" && pwd)
  export PLUMB_TEST_CACHE=$cache
  # Checkouts share the cache, so they take turns.
  {
    if command -v flock >/dev/null; then flock 9; fi
    install_conda_packages
    install_python_packages
    build_go_providers
    install_tool_sets
  } 9>"$cache/.lock"
}
