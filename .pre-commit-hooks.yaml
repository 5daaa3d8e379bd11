- id: purecore-check
  name: purecore check
  description: Report errors in PureCore suites and their configs.
  entry: purecore check
  language: python
  files: \.(pcore|pct|ya?ml)$
  # A changed config or library can break a suite that did not change, so the whole folder is checked.
  pass_filenames: false
  args: [.]

- id: purecore-fmt
  name: purecore fmt
  description: Format PureCore suites.
  entry: purecore fmt
  language: python
  files: \.(pcore|pct)$
