- id: skillmerge
  name: skillmerge check
  description: Fail on new collisions between agent skills, and on damage to merged skills.
  entry: skillmerge check
  language: python
  pass_filenames: false
  # A deleted guide, or a reference in any file, can fail it, so no filter on names would do.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
