name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  checks:
    uses: ./.github/workflows/ci.yml
  release:
    needs: checks
    # The binaries need the glibc of this image, or a later one.
    runs-on: ubuntu-22.04
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/check-install --git
      - run: scripts/release "$GITHUB_REF_NAME" dist
      # A release's attachments have no folders.
      - run: |
          cd "dist/$GITHUB_REF_NAME"
          sed -i 's# \./\(.*/\)\?# #' SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            SHA256SUMS ./*.tar.gz ./*/*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
