# For a server of your own: fails a pull request that makes it slower, larger or leaky.
#
# Copy this file to .github/workflows/. It runs the repository wirecost of your own
# account; to use another, change the line "repository". A fork's pull request gets no
# variables or secrets, so that copy must be public. If you take no such pull requests,
# a token that can read a private copy goes in the secret WIRECOST_TOKEN.
name: Server cost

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
          # Put in your own build, command, tool and input. The gate fills {{text}} with short and long texts.
          old: >-
            mcp,name=before,source=project@HEAD^1,
            build=[go,build,-o,server,.],command=[./server],transport=stdio,
            call=search,input={query: "{{text}}"}
          # This takes the other keys from the old arm.
          new: mcp,name=after,source=project@HEAD
          profile: worse
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: protocol-cost
          path: wirecost-results
