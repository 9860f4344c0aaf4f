# The gate drives mypy's internals, so a new release can break it without a commit of ours.
name: Newest mypy
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  newest:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.8
            3.9
            3.13
      - run: pip install tox
      - run: exec tox run -e newest
