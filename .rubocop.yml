AllCops:
  # The oldest Ruby that the Rails worker must run on.
  TargetRubyVersion: 2.7
  NewCops: disable
  SuggestExtensions: false
  Exclude:
    - "**/node_modules/**/*"
    - "target/**/*"
    - "tests/fixtures/**/*"

Metrics:
  Enabled: false

Style/StringLiterals:
  EnforcedStyle: double_quotes
