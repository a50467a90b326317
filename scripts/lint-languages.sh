# shellcheck shell=bash disable=SC2154
# Lints and type-checks the bootstraps, the examples and the programs of the tests.
# Sourced by .ci/run, which has `check`.

node_tool() { PATH=$cache/node/bin:$PATH "$cache/languages/$1/node_modules/.bin/$2" "${@:3}"; }

unformatted_go() { ! gofmt -l "$@" | grep .; }

bootstrap=crates/host-lang/bootstrap
python_sources=("$bootstrap" examples/sqlite-migrations crates/plumb/tests/e2e/languages/lines.py)

check node_tool node-tools biome check --error-on-warnings --indent-style=space --line-width=100 \
  "$bootstrap" examples/reverse-proxy/*.ts tests/programs
check node_tool node tsc --noEmit --strict --allowJs --checkJs --skipLibCheck --target es2022 \
  --module nodenext --typeRoots "$cache/languages/node/node_modules/@types" "$bootstrap/node.cjs"
check "$linters/ruff" check --line-length 100 "${python_sources[@]}"
check "$linters/ruff" format --check --line-length 100 "${python_sources[@]}"
check "$linters/mypy" --strict --exclude /venv/ "${python_sources[@]}"
page=crates/display/src/html
check node_tool node-tools biome check --error-on-warnings --indent-style=space --line-width=100 \
  "$page"/*.{css,js,ts}
check node_tool node tsc --project "$page"
templates=(crates/{host-policy,plumb}/templates)
check node_tool node-tools biome check --error-on-warnings --indent-style=space --line-width=100 \
  "${templates[@]/%//typescript/index.ts}"
check "$linters/ruff" check --line-length 100 "${templates[@]}"
check "$linters/ruff" format --check --line-length 100 "${templates[@]}"
for folder in "${templates[@]}"; do
  check "$linters/mypy" --strict --python-executable "$cache/languages/python/bin/python" \
    --follow-imports silent "$folder/python"
done
check unformatted_go "$bootstrap" examples/wireguard crates/plumb/templates scripts/tools/languages/go tests/programs
check env CGO_ENABLED=0 go -C examples/wireguard vet ./...
check "$cache/conda/bin/shellcheck" scripts/tools/browser.sh scripts/tools/languages.sh
