# For an SDK's repository: fails a pull request that makes its server or its client slower.
#
# Copy this file to .github/workflows/, and set the repository variable
# WIRECOST_REPOSITORY to the owner/name of your copy of wirecost. If that copy is
# private, put a token that can read it in the secret WIRECOST_TOKEN.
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
          repository: ${{ vars.WIRECOST_REPOSITORY || 'set-the-variable/WIRECOST_REPOSITORY' }}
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
