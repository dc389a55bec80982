version: "2"
run:
  timeout: 15m
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - durationcheck
    - nolintlint
    - unconvert
    - wastedassign
  exclusions:
    presets:
      - std-error-handling # Close, Flush, printing, removing a temporary file
    paths:
      - node_modules
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
