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
    runs-on: ubuntu-latest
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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.8
            3.9
            ${{ matrix.python }}
      - run: pip install tox
      - run: exec tox run ${{ matrix.run }}
