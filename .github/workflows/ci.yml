name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # A case that lacks a tool or a download fails. Only what the runner's CPU cannot run is skipped.
  RAID_XOR_NO_SKIPS: 1
  CARGO_INCREMENTAL: 0

jobs:
  xtask:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    # The commands know Debian 12's packages, such as its Linux source.
    container: rust:1.95.0-bookworm
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Together these are `cargo xtask test --all`. A test in xtask/src/test.rs checks that.
        command:
          - test
          - test --arch x86_64
          - test --arch x86
          - test --arch aarch64
          - test --arch arm
          - test --arch loongarch64
          - test --arch riscv64
          - test --arch cortex-m
          - test --arch s390x
          - test --arch powerpc64
          - lint
          - c-test
          - target-test
          - sanitizer-test
          - package-test
          - linux-test
    steps:
      - uses: actions/checkout@v7
      # It fetches ISA-L and actionlint from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # The cache holds what Debian offered when it was filled, so start afresh each month.
      - id: date
        run: date +month=%Y-%m >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v6
        with:
          path: ~/.cache/raid-xor
          key: >-
            ${{ matrix.command }} ${{ steps.date.outputs.month }}
            ${{ hashFiles('rust-toolchain.toml', 'xtask/src/**', 'xtask/targets/**', 'tests/linux/config/**') }}
      - run: git config --global --add safe.directory "$PWD"
      - run: cargo xtask ${{ matrix.command }}
