name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      gpu:
        description: Also run on a self-hosted runner with the label gpu
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      KERNELPROOF_BROWSER: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: python3 -m venv .venv && .venv/bin/pip install -q tox && .venv/bin/tox
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance-report
          path: reports/*/

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -e ".[cuda12]"
      - run: kernelproof gate --base "git:$BASE" --out reports/gate
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      - if: always() && hashFiles('reports/gate/summary.md') != ''
        run: cat reports/gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate-report
          path: reports/gate

  gpu:
    # Opt in for one run by hand, or for every push to main with the repository variable GPU_RUNNER=true.
    if: inputs.gpu || (github.event_name == 'push' && vars.GPU_RUNNER == 'true')
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: python3 -m venv .venv && .venv/bin/pip install -q tox && .venv/bin/tox -e gpu
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpu-report
          path: reports/latest
