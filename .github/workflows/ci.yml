name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The commands know Debian 12's packages, such as its Linux source.
    container: rust:1.95.0-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/raid-xor
          key: ${{ hashFiles('rust-toolchain.toml', 'xtask/targets/**', 'tests/linux/config/**') }}
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
