# NOT YET RUN: this has passed actionlint, but has never run on GitHub.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    env:
      PYTEST_ADDOPTS: -rfEs --durations 15
      CLOTHSIM_TEST_DESKTOP: "1" # Nobody else needs this machine's mouse.
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Mesa and an X server
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libgl1 libegl1 libegl-mesa0 libglx-mesa0 libgl1-mesa-dri \
            libx11-6 libxext6 libfontconfig1 xvfb xdotool
      - name: Install Mesa, since Windows alone has only OpenGL 1.1
        if: runner.os == 'Windows'
        uses: pyvista/setup-headless-display-action@v3
      - name: Test
        if: runner.os != 'Windows'
        run: scripts/test --numprocesses 2 --dist loadfile
      - name: Test on one process, since there is one desktop
        if: runner.os == 'Windows'
        shell: cmd
        run: scripts\test
