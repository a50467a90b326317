# shellcheck shell=bash disable=SC2154
# Runtimes, package managers and Pulumi's SDKs. crates/testkit/src/languages.rs knows the layout.

languages=scripts/tools/languages
node_spec=nodejs=22.22.3

# node_packages NAME: installs the locked packages of $languages/NAME.
node_packages() {
  mkdir -p "$cache/languages/$1"
  cp "$languages/$1"/package{,-lock}.json "$cache/languages/$1"
  PATH=$cache/node/bin:$PATH npm --prefix "$cache/languages/$1" ci --ignore-scripts --loglevel error
}

# Tests get these on PATH, without the interpreters and libraries that lie beside them.
link_package_managers() {
  mkdir -p "$cache/languages/bin"
  ln -sf "$cache"/languages/node-tools/node_modules/.bin/{yarn,pnpm} \
    "$cache"/languages/python-tools/bin/{uv,poetry} "$cache/languages/bin"
}

install_languages() {
  local name
  once node "$node_spec" conda_environment "$cache/node" "$node_spec"
  for name in node node-old node-tools; do
    once "languages/$name" "$node_spec $(cksum <"$languages/$name/package-lock.json")" \
      node_packages "$name"
  done
  for name in python python-old python-tools; do
    once "languages/$name" "$(grep '^python=' scripts/conda-packages.txt; cat "$languages/$name.txt")" \
      python_environment "$cache/conda/bin/python" "$cache/languages/$name" \
      --requirement "$languages/$name.txt"
  done
  link_package_managers
  say "compiling Pulumi's Go SDK"
  CGO_ENABLED=0 go -C "$languages/go" build -buildvcs=false -ldflags '-w -s' -o /dev/null
  CGO_ENABLED=0 go -C "$languages/go" vet
  { command -v go; go env GOCACHE GOMODCACHE; } >"$cache/languages/go-paths"
}

install_languages
