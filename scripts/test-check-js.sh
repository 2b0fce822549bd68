#!/usr/bin/env bash
# Runs bench check on the JavaScript A2A server in examples/js, and wants the
# verdicts that docs/check.md shows.
#
# Needs Node.js 20 and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm jq
use_bench

npm_copy "$root/examples/js" "$work/js"
cd "$work/js"

# check CODE SERVER FLAG... leaves its result in result.json, and wants that exit code.
check() {
  local code=0
  "$BENCH" check "a2a,name=js,command=[node, $2, \"{{port}}\"]" --timeout 1m --format json "${@:3}" >result.json || code=$?
  ((code == $1)) || fail "bench check on $2 ended with $code, not $1"
}

# verdict VERDICT ID...
verdict() {
  local id
  for id in "${@:2}"; do
    jq --arg id "$id" '.checks[] | select(.id == $id) | del(.evidence)' result.json >one.json
    expect one.json "$id: $1" ".verdict == \"$1\""
  done
}

check 3 a2a.js --long-job '{"text":"hello","work_ms":600000}' --question '{"text":"hello","ask":true}' --answer yes
verdict holds a2a-{01,02,05,06,07,08,09,10,11,12} a2a-version-unknown a2a-history job-unknown
verdict conditional job-cancel job-question job-restart
verdict fails a2a-version-missing a2a-push-failure a2a-restart
verdict untested a2a-03 a2a-04
expect result.json "every interface in the card was probed" \
  '.checks[] | select(.id == "a2a-12") | [.interfaces[].interface] == ["jsonrpc 1.0", "rest 1.0", "jsonrpc 0.3", "rest 0.3"]'

echo "js a2a-version-missing rest 1.0" >known.txt
check 0 a2a.js --expected-failures known.txt --only a2a-06,a2a-07,a2a-version-missing
verdict untested a2a-06 a2a-07

# The example declares no credentials. Like the default Go profile, this copy
# declares some and an extended card, and leaves the rest to the SDK.
schemes="securitySchemes: { key: { apiKeySecurityScheme: { location: 'header', name: 'X-API-Key' } }, bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } }"
required="securityRequirements: [{ schemes: { key: { list: [] } } }, { schemes: { bearer: { list: [] } } }]"
sed -e "s/capabilities: {/$schemes, $required, & extendedAgentCard: true,/" \
  -e 's/webhooks, sender)/webhooks, sender, card(origin))/' a2a.js >declaring.js
check 3 declaring.js --only a2a-03,a2a-04
verdict fails a2a-03 a2a-04
jq -r '.checks[] | "  \(.id): \(.summary)"' result.json
