version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Data flows one way through the stages: see docs/architecture.md.
    depguard:
      rules:
        foundations:
          files: ["**/arms/**", "**/workloads/**", "**/runtimes/**", "!$test"]
          deny:
            - {pkg: wirecost/internal, desc: every stage builds on these}
        before-the-driver:
          files: ["**/internal/plan/**", "**/internal/server/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: wirecost/internal/drive, desc: the driver uses this stage}
            - {pkg: wirecost/internal/kube, desc: the driver uses this stage}
        measuring:
          files: ["**/internal/plan/**", "**/internal/server/**", "**/internal/store/**", "**/internal/drive/**", "!$test"]
          deny:
            - {pkg: wirecost/internal/analysis, desc: measuring judges nothing}
            - {pkg: wirecost/internal/report, desc: measuring judges nothing}
            - {pkg: wirecost/internal/experiment, desc: measuring judges nothing}
        no-protocol:
          files: ["**/internal/drive/**", "**/internal/store/**", "**/internal/analysis/**", "!$test"]
          deny:
            - {pkg: wirecost/arms/, desc: this stage knows no protocol}
        after-the-store:
          files: ["**/internal/analysis/**", "**/internal/report/**", "!$test"]
          deny:
            - {pkg: wirecost/internal/drive, desc: only what is stored is judged and shown}
            - {pkg: wirecost/internal/server, desc: only what is stored is judged and shown}
            - {pkg: wirecost/internal/kube, desc: only what is stored is judged and shown}
            - {pkg: wirecost/internal/experiment, desc: only what is stored is judged and shown}
        analysis:
          files: ["**/internal/analysis/**", "!$test"]
          deny:
            - {pkg: wirecost/internal/report, desc: analysis turns data into data}
            - {pkg: net$, desc: analysis turns data into data}
            - {pkg: net/http, desc: analysis turns data into data}
            - {pkg: os$, desc: analysis turns data into data}
        cluster:
          files: ["**/internal/kube/**", "!$test"]
          deny:
            - {pkg: wirecost/internal/analysis, desc: measuring judges nothing}
            - {pkg: wirecost/internal/experiment, desc: measuring judges nothing}
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
