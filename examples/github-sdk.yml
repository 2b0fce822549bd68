# For an SDK's repository: fails a pull request that makes its server or its client slower.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account; to use another, change the line "repository". A fork's pull request gets no
# variables or secrets, so that copy must be public. If you take no such pull requests,
# a token that can read a private copy goes in the secret WIRECOST_TOKEN.
name: Protocol cost

on: pull_request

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

      - uses: ./wirecost
        with:
          # For another SDK, write a2a for mcp, or add runtime=python or runtime=node.
          old: mcp,name=before,sdk=project@HEAD^1
          new: mcp,name=after,sdk=project@HEAD
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost
          path: wirecost-results
