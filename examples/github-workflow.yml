# Fails a pull request that moves to a slower version of the MCP Go SDK.
#
# Copy this file to .github/workflows/, and set the repository variable
# WIRECOST_REPOSITORY to the owner/name of your copy of wirecost. If that copy is
# private, put a token that can read it in the secret WIRECOST_TOKEN.
name: Protocol cost

on:
  pull_request:
    paths: [go.mod]

permissions:
  contents: read

env:
  # For A2A: a2a and github.com/a2aproject/a2a-go/v2.
  PROTOCOL: mcp
  MODULE: github.com/modelcontextprotocol/go-sdk

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - name: Check that the variable is set
        if: vars.WIRECOST_REPOSITORY == ''
        run: |
          echo "::error::Set the repository variable WIRECOST_REPOSITORY."
          exit 1

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: before
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: after
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.WIRECOST_REPOSITORY }}
          token: ${{ secrets.WIRECOST_TOKEN || github.token }}
          path: wirecost
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: wirecost/go.mod
          cache-dependency-path: wirecost/go.sum

      - name: Install bench
        run: go -C wirecost install ./cmd/bench

      - name: Measure both versions side by side
        run: |
          before=$(go -C before list -m -f '{{.Version}}' "$MODULE")
          after=$(go -C after list -m -f '{{.Version}}' "$MODULE")
          # Exit code 3 means that operations failed, which the next step judges.
          bench run --rounds 10 --out run \
            --arm "$PROTOCOL,name=before,sdk=$before" \
            --arm "$PROTOCOL,name=after,sdk=$after" || [ $? -eq 3 ]

      # This step fails on 3 (worse) and on 4 (undecided). To let 4 pass, end it with: || [ $? -eq 4 ]
      - name: Judge
        run: bench compare run --threshold 5% --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost
          path: run
