name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # Debian 12 fixes the versions of WebKitGTK, Chromium and RuboCop. The init process collects the servers that tests end.
    container:
      image: rust:1.95-bookworm
      options: --init --shm-size 1g
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # The window tests need WebKitWebDriver, which only Linux has.
  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    # Some tests run the engine in their own process, and must not reach the keychain.
    env:
      MERAK_SECRETS: file
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # A later clippy may have further lints.
      - run: rustup default 1.95 && rustup component add clippy
      - run: npm ci --prefix ui
      - run: npm ci --prefix tests
      - run: cargo clippy --workspace --locked --all-targets -- -D warnings
      - if: runner.os == 'Windows'
        run: cargo test --workspace --locked
      # On Unix, the command line's own tests start shells, Ruby and Python as Linux has them.
      - if: runner.os == 'macOS'
        run: cargo test --workspace --locked --exclude merak
      - run: cargo run --locked --bin merak -- check -- merak serve coffee
      - run: npm test --prefix ui
