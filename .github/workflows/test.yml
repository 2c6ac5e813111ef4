name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # In Debian 12, whose Clojure packages the tests name.
  linux:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        script: [tests/run, tests/installs, tests/cross]
    runs-on: ubuntu-24.04
    container:
      image: rust:1.100-bookworm
      # Tests wait for orphaned processes to be reaped.
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Prepare
        run: |
          git config --global --add safe.directory '*'
          rustup component add clippy rustfmt
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends maven
      - run: ${{ matrix.script }}

  # Most end-to-end tests need Debian. These run the rest, and one evaluation through the installed programs.
  others:
    name: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.100"
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - name: Prepare
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          npm ci --prefix tests/node --no-audit --no-fund
      - name: Unit tests
        run: cargo test --locked --workspace --lib --no-fail-fast
      - name: End-to-end tests that need no REPL
        if: ${{ !cancelled() }}
        run: cargo test --locked --test e2e -- generated lookups::on_disk edits::rename
      - name: Install and evaluate
        if: ${{ !cancelled() }}
        env:
          NREPL_COMMAND: nbb -cp src nrepl-server :host 127.0.0.1
        run: |
          # The packaged licences are symlinks, which git for Windows checks out as text by default.
          git config --global core.symlinks true
          PATH="$PWD/tests/node/node_modules/.bin:$PATH" tests/installs --debug
