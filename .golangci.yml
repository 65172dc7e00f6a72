version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocognit
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 35
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
