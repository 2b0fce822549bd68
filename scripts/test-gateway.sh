#!/usr/bin/env bash
# Runs examples/gateway/plan.yaml on the real gateways, and checks which of them hold a stream back.
#
# Needs nginx, jq, Python 3 and Node.js 20.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need jq
use_bench
use_gateways

report=$work/report.json
mkdir "$work/tmp"
TMPDIR=$work/tmp "$BENCH" run "$root/examples/gateway/plan.yaml" \
  --rounds 1 --warmup 100ms --format json --out "$work/run" >"$report"
expect_no_failures "$report"
expect "$report" "each gateway has its own CPU time and memory, and bytes on both sides" '
  [.cells[] | select(.baseline == "direct") | .metrics | select(.cpu > 0 and .memory > 0 and .bytes > 0 and .upstream_bytes > 0)]
  | length == 10'
# The job takes a second, which leaves room for a busy machine.
stream='def stream($arm): .cells[] | select(.arm == $arm and .mode == "streaming");'
expect "$report" "direct and through nginx, the first event comes before the job has ended" \
  "$stream"' [stream("direct", "nginx") | .first_event_us.p50 | . > 0 and . < 900000] == [true, true]'
expect "$report" "through the buffering location, it comes after that" \
  "$stream"' stream("nginx-buffered") | .first_event_us.p50 >= 1000000'
[[ -z $(ls -A "$work/tmp") ]] || fail "temporary files are left: $(ls -A "$work/tmp")"
