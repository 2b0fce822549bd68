#!/usr/bin/env bash
# Runs examples/gateway/plan.yaml on a real nginx, and checks that the buffered
# stream, and no other, shows in first_event_us.
#
# Needs nginx and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
PATH=$PATH:/usr/sbin
need nginx jq
use_bench

report=$work/report.json
mkdir "$work/tmp"
TMPDIR=$work/tmp "$BENCH" run "$root/examples/gateway/plan.yaml" \
  --rounds 2 --rate 20 --duration 500ms --warmup 100ms --format json --out "$work/run" >"$report"
expect_no_failures "$report"

# The job takes a second, which leaves room for a busy machine.
stream='def stream($arm): .cells[] | select(.arm == $arm and .mode == "streaming");'
expect "$report" "direct and through nginx, the first event comes in the first half of the job" \
  "$stream"' [stream("direct", "nginx") | .first_event_us.p50 | . > 0 and . < 500000] == [true, true]'
expect "$report" "through the buffering location, it comes when the job has ended" \
  "$stream"' stream("nginx-buffered") | .first_event_us.p50 >= 1000000'
expect "$report" "all three deliver the same events" \
  "$stream"' [stream("direct", "nginx", "nginx-buffered") | .per_op.events] == [7, 7, 7]'
[[ -z $(ls -A "$work/tmp") ]] || fail "temporary files are left: $(ls -A "$work/tmp")"
