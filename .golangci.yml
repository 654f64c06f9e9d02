version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      # Closing a file that was only read cannot lose anything.
      exclude-functions: [(io.Closer).Close, (*database/sql.Rows).Close, (*database/sql.DB).Close, (*database/sql.Conn).Close]
  exclusions:
    rules:
      # cgo's generated pointer checks look like comparisons of a value with itself.
      - {path: ^bridge/, linters: [gocritic], text: dupSubExpr}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [duckdb-paimon-go]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
