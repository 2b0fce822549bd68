#!/usr/bin/env bash
# Measures a server whose calls fall from 1.5 ms of work to 0.3 over its first 3,000, beside one that is warm from
# its start, with no key set. Then it times the default run. It takes two minutes; run it on a quiet machine.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
(cd "$root" && go build -o "$work/knownrate" ./scripts/knownrate)
cd "$work"

server='command=[./knownrate, -rate, "1e9", -port, "{{port}}", -work, 300us'
"$BENCH" run one-call --arm "http,name=warm,$server]" --arm "http,name=warming,$server, -cold-calls, '3000']" \
  --out warming --format json 2>/dev/null |
  jq -r '"a server that warms up takes \(.cells[1].ratio.p50 * 100 | round / 100) times the time of a warm one"'

began=$SECONDS
"$BENCH" run --out default >/dev/null 2>&1
echo "the default run took $((SECONDS - began)) s"
