version: "2"

run:
  timeout: 30m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run one way: model <- project <- formats <- kube <- source <- needs <- roles <- edit <-
    # checks <- report <- app <- generator, plugin, cmd. A stage may import itself and those before it.
    depguard:
      rules:
        before-project:
          files: ["**/internal/model/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/project, desc: it is a later stage}]
        before-formats:
          files: ["**/internal/{model,project}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/formats, desc: it is a later stage}]
        before-kube:
          files: ["**/internal/{model,project,formats}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/kube, desc: it is a later stage}]
        before-source:
          files: ["**/internal/{model,project,formats,kube}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/source, desc: it is a later stage}]
        before-needs:
          files: ["**/internal/{model,project,formats,kube,source}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/needs, desc: it is a later stage}]
        before-roles:
          files: ["**/internal/{model,project,formats,kube,source,needs}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/roles, desc: it is a later stage}]
        before-edit:
          files: ["**/internal/{model,project,formats,kube,source,needs,roles}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/edit, desc: it is a later stage}]
        before-checks:
          files: ["**/internal/{model,project,formats,kube,source,needs,roles,edit}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/checks, desc: it is a later stage}]
        before-report:
          files: ["**/internal/{model,project,formats,kube,source,needs,roles,edit,checks}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/report, desc: it is a later stage}]
        before-app:
          files: ["**/internal/{model,project,formats,kube,source,needs,roles,edit,checks,report}/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/app, desc: it is a later stage}]
        below-the-top:
          # The command serves the plugin's protocol.
          files: ["**/internal/{model,project,formats,kube,source,needs,roles,edit,checks,report,app}/**", "!**/internal/app/cli/**"]
          deny:
            - {pkg: github.com/ownerrbac/ownerrbac/generator, desc: it sits on top}
            - {pkg: github.com/ownerrbac/ownerrbac/plugin, desc: it sits on top}
            - {pkg: github.com/ownerrbac/ownerrbac/hack, desc: it sits on top}
        markers:
          files: ["**/markers/*.go"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal, desc: the stages import markers}]
        testkit:
          files: ["!$test", "!**/internal/testkit/**", "!**/hack/**"]
          deny: [{pkg: github.com/ownerrbac/ownerrbac/internal/testkit, desc: it is for tests}]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Printing to a terminal and closing what was only read.
      - std-error-handling
    paths:
      - testdata

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/ownerrbac/ownerrbac

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
