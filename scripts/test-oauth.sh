#!/usr/bin/env bash
# Holds auth: oauth to MCP's official conformance suite, with bench wire as the client.
# Arguments, such as scope-step-up, replace the list of scenarios.
#
# Needs Node.js 22, curl and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm curl jq
(($(node -p 'parseInt(process.versions.node)') >= 22)) || fail "the suite needs Node.js 22 or later"
use_bench

npm_copy "$root/scripts/conformance" "$work/suite"
cd "$work/suite"

# passes CLIENT SCENARIO
passes() {
  CLIENT=$1 node --import ./loopback.js node_modules/.bin/conformance client \
    --command ./client.sh --scenario "auth/$2" >"$work/log" 2>&1 || {
    cat "$work/log" >&2
    fail "auth/$2 with the $1 client"
  }
  echo "ok: auth/$2 with the $1 client"
}

(($#)) || set -- metadata-{default,var1,var2,var3} token-endpoint-auth-{basic,post,none} client-credentials-basic \
  scope-{from-www-authenticate,from-scopes-supported,omitted-when-undefined,step-up,retry-limit}
for scenario; do
  passes wire "$scenario"
done
passes sdk scope-step-up
