version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [rela] # an ELF relocation with an addend
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: unreachable-code
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
