- id: mypy-gate
  name: mypy-gate
  description: Fail on mypy errors that the baseline does not have
  entry: mypy-gate check
  # mypy must see the project's packages, which an environment made by pre-commit would lack.
  language: system
  # An edit can break files that it does not touch, and so can a deletion or a new setting.
  pass_filenames: false
  always_run: true
  # Without this, `always_run` would run it at every installed stage, commit-msg included.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0" # the first with these names of stages
