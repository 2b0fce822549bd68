# For an SDK's repository: fails a pull request that makes its server or its client slower.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account, or the owner/name in the repository variable WIRECOST_REPOSITORY. A fork's
# pull request gets no variables, so for those write the name into this file. If your
# copy is private, put a token that can read it in the secret WIRECOST_TOKEN.
name: Protocol cost

on: pull_request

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

      - uses: ./wirecost
        with:
          # For another SDK, write a2a for mcp, or add runtime=python or runtime=node.
          old: mcp,sdk=./before
          new: mcp,sdk=./after
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost
          path: wirecost-results
