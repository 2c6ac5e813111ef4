name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    name: ${{ matrix.platform }}
    strategy:
      matrix:
        # `platform` is VS Code's name. Linux builds in Debian 12, whose glibc is older than the runner's.
        include:
          - { platform: linux-x64, system: ubuntu-24.04, image: "rust:1.100-bookworm" }
          - { platform: linux-arm64, system: ubuntu-24.04-arm, image: "rust:1.100-bookworm" }
          - { platform: darwin-arm64, system: macos-15 }
          - { platform: darwin-x64, system: macos-15-intel }
          - { platform: win32-x64, system: windows-2025, suffix: .exe, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.image }}
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: "1.100"
      RUSTFLAGS: ${{ matrix.flags }}
      PLATFORM: ${{ matrix.platform }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - name: Build the programs
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build --release --locked --bins -p pillion
      - name: Check that the versions are the tag's
        run: |
          version=${GITHUB_REF_NAME#v}
          test "$(target/release/pillion --version)" = "pillion $version"
          test "$(target/release/relay --version)" = "relay $version"
          test "$(node -p 'require("./editor-plugins/vscode/package.json").version')" = "$version"
      - name: Pack
        run: |
          mkdir built
          cp "target/release/pillion$SUFFIX" "target/release/relay$SUFFIX" built
          node editor-plugins/vscode/scripts/package.mjs --programs built --target "$PLATFORM" \
            --out "built/pillion-$GITHUB_REF_NAME-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: built

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Make the release's files
        run: |
          mkdir assets
          mv built/*/*.vsix assets
          builds=()
          for folder in built/*; do builds+=("${folder#built/}=$folder"); done
          node release/make.mjs --out assets "${builds[@]}" \
            --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes assets/*
