# For an application: fails a pull request that moves to a slower version of the MCP Go SDK.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account, or the owner/name in the repository variable WIRECOST_REPOSITORY. A fork's
# pull request gets no variables, so for those write the name into this file. If your
# copy is private, put a token that can read it in the secret WIRECOST_TOKEN.
name: Protocol cost

on:
  pull_request:
    paths: [go.mod]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 25
    steps:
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
          repository: ${{ vars.WIRECOST_REPOSITORY || format('{0}/wirecost', github.repository_owner) }}
          token: ${{ secrets.WIRECOST_TOKEN || github.token }}
          path: wirecost
          persist-credentials: false

      - name: Read the two versions
        id: sdk
        env:
          # For A2A: github.com/a2aproject/a2a-go/v2, and a2a in the arms below.
          MODULE: github.com/modelcontextprotocol/go-sdk
        run: |
          for side in before after; do
            version=$(go -C "$side" list -m -f '{{.Version}}' "$MODULE")
            echo "$side=$version" >>"$GITHUB_OUTPUT"
          done

      - uses: ./wirecost
        with:
          old: mcp,name=before,sdk=${{ steps.sdk.outputs.before }}
          new: mcp,name=after,sdk=${{ steps.sdk.outputs.after }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost
          path: wirecost-results
