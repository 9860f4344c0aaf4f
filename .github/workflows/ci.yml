name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  tox:
    runs-on: ubuntu-24.04 # the last for which setup-python has 3.8 and 3.9
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.12", run: "-e lint,types" }
          - { python: "3.8", run: "-e py38-oldest" }
          - { python: "3.8", run: "-e py38" }
          - { python: "3.9", run: "-e py39" }
          - { python: "3.10", run: "-e py310" }
          - { python: "3.11", run: "-e py311" }
          - { python: "3.12", run: "-e py312 -- tests" }
          - { python: "3.13", run: "-e py313" }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.8
            3.9
            ${{ matrix.python }}
      # The older mypy releases, which the gate installs once for each Python that runs it.
      - uses: actions/cache/restore@v5
        id: releases
        with:
          path: ~/.cache/mypy-gate
          key: releases-${{ matrix.python }}-${{ strategy.job-index }}-${{ hashFiles('pytest_mypy_gate/environments/releases.py') }}
      - run: pip install tox
      - run: exec tox run ${{ matrix.run }}
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.releases.outputs.cache-hit != 'true' }}
        with:
          path: ~/.cache/mypy-gate
          key: ${{ steps.releases.outputs.cache-primary-key }}
