name: ci
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: ~/.cache/plumb-test
          key: tools-${{ hashFiles('scripts/**') }}
          restore-keys: tools-
      - run: .ci/run
