# For an application: fails a pull request that moves to a slower version of the MCP Go SDK.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account; to use another, change the line "repository". A fork's pull request gets no
# variables or secrets, so that copy must be public. If you take no such pull requests,
# a token that can read a private copy goes in the secret WIRECOST_TOKEN.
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
      # HEAD is the pull request's merge commit, so HEAD^1 differs from it by the pull request alone.
      # The event's base.sha can be an older commit.
      - uses: actions/checkout@v5
        with:
          path: project
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/wirecost
          token: ${{ secrets.WIRECOST_TOKEN || github.token }}
          path: wirecost
          persist-credentials: false

      - name: Read the two versions
        id: sdk
        env:
          # For A2A: github.com/a2aproject/a2a-go/v2, and a2a in the arms below.
          MODULE: github.com/modelcontextprotocol/go-sdk
        run: |
          git -C project worktree add --detach ../before HEAD^1
          git -C project worktree add --detach ../after HEAD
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
