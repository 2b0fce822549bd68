# For an SDK's repository: charts its last releases, and its default branch night by night.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account; to use another, change the line "repository". If your
# copy is private, put a token that can read it in the secret WIRECOST_TOKEN.
name: Protocol cost, nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # For another SDK, write a2a for mcp, or another runtime for go.
  PROTOCOL: mcp
  RUNTIME: go

jobs:
  chart:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          path: sdk
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/wirecost
          token: ${{ secrets.WIRECOST_TOKEN || github.token }}
          path: wirecost
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: wirecost/go.mod
          cache: false
      # A cache cannot be changed, so each night takes the latest one and stores its own.
      - uses: actions/cache@v4
        with:
          path: nights
          key: wirecost-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: wirecost-nights-

      - name: Build bench
        run: go -C wirecost install ./cmd/bench && mkdir -p charts
      # Each night has another machine, so the branch is measured against bare JSON-RPC.
      - name: Measure the default branch
        run: |
          bench run serial --runtime "$RUNTIME" --arm http --arm "$PROTOCOL,name=main,sdk=./sdk" \
            --out "nights/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          bench history nights --format markdown >> "$GITHUB_STEP_SUMMARY"
          bench history nights --format svg > charts/nights.svg
      - name: Measure the last releases
        run: |
          bench releases "$PROTOCOL,runtime=$RUNTIME" --last 10 --out releases \
            --format markdown >> "$GITHUB_STEP_SUMMARY"
          bench report releases --format svg > charts/releases.svg
          cp releases/report.html charts/
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost-charts
          path: charts
