# Builds and tries every platform. A tag also drafts a release with the tarballs and one jar for them all.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

# The bundled plugins are compiled by the machine that builds, so each platform is built natively.
jobs:
  glibc:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: make test
      - run: tests/tools/check-installed dist/bin/sandweft dist/lib/sandweft.jar
      - uses: actions/upload-artifact@v4
        with:
          name: tarball-glibc-${{ runner.arch }}
          path: dist/*.tar.gz

  musl:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      # Not the job's own container: actions do not run on Alpine for Arm.
      - name: Build and try it on Alpine
        run: |
          docker run --rm --volume "$PWD:/src" --workdir /src --env JAVA_HOME=/usr/lib/jvm/default-jvm \
            rust:1.96-alpine sh -ec '
              apk add --no-cache bash binutils coreutils findutils flock grep make musl-dev openjdk17-jdk tar
              make dist
              tests/tools/check-installed dist/bin/sandweft dist/lib/sandweft.jar'
      - uses: actions/upload-artifact@v4
        with:
          name: tarball-musl-${{ runner.arch }}
          path: dist/*.tar.gz

  cargo-install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - run: cargo install --locked --git "file://$PWD" --rev "$GITHUB_SHA" sandweft
      - run: tests/tools/check-installed "$(command -v sandweft)"

  publish:
    needs: [glibc, musl, cargo-install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: tarball-*
          path: release
          merge-multiple: true
      - run: tests/tools/gather-release release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md release/*
        env:
          GH_TOKEN: ${{ github.token }}
