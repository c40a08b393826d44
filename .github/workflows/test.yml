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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: .ci/run

  # The window tests need WebKitWebDriver, which only Linux has.
  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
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
