#!/usr/bin/env bash
# Runs examples/everything.yaml against MCP's reference server from npm, which
# knows nothing of the work function and needs the handshake and a session.
#
# Needs Node.js 20 and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm jq
use_bench

npm_copy "$root/examples/js/everything" "$work/server"
cd "$work/server"
PORT=0 node --import ./loopback.js node_modules/.bin/mcp-server-everything streamableHttp >"$work/server.log" &
await "the server to listen on loopback" grep -q '^http://127\.0\.0\.1:' "$work/server.log"
sed "s|http://127.0.0.1:3001|$(grep -m 1 '^http://' "$work/server.log")|" "$root/examples/everything.yaml" >"$work/plan.yaml"

report=$work/report.json
"$BENCH" run "$work/plan.yaml" --rounds 2 --rate 20 --duration 500ms --warmup 100ms --format json --out "$work/run" >"$report"
expect_no_failures "$report"
expect "$report" "echo was called in both connection modes" \
  '[.cells[] | select(.arm == "everything") | .connection] | sort == ["close", "reuse"]'
expect "$report" "the revision is 2025-11-25" '[.servers[] | select(.arm == "everything") | .revision] == ["2025-11-25"]'
