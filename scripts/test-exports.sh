#!/usr/bin/env bash
# The real benchstat and vegeta read our exports, and count what we count, failures included.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
need go jq
use_bench
cd "$work"

export GOBIN=$work/bin
go install golang.org/x/perf/cmd/benchstat@v0.0.0-20260908200009-22c9c6c9d4da
go install github.com/tsenart/vegeta/v12@v12.13.0

"$BENCH" serve http >served &
await "the server's address" grep -q 'http://' served
cat >plan.yaml <<PLAN
rounds: 3
control: false
arms:
  - protocol: http
  - protocol: mcp
  - {protocol: http, name: wrong, url: "$(grep -om1 'http://[^ ]*' served)", expect: something else}
scenarios:
  - {name: short, rate: 50, duration: 400ms, warmup: 100ms}
PLAN
code=0
"$BENCH" run plan.yaml --out run --format json >ours.json 2>run.log || code=$?
((code == 3)) || fail "the run exited with $code instead of 3: $(cat run.log)"
expect ours.json "one arm failed throughout, and the others did not" \
  '[.cells[] | [.ok, .failed]] == [[60, 0], [60, 0], [0, 60]]'

"$BENCH" report run --format vegeta >results.json
"$GOBIN/vegeta" report -type json results.json >vegeta.json
jq -s '{ours: .[0].cells, theirs: .[1]}' ours.json vegeta.json >both.json
expect both.json "vegeta counts the same operations, successes and failures" '
  .theirs.requests == ([.ours[].offered] | add) and
  .theirs.status_codes == {"200": ([.ours[].ok] | add), "0": ([.ours[] | .failed + .shed] | add)} and
  .theirs.errors == ["wrong_result"]'

# Plot drops in silence whatever follows a gap in the sequence numbers, so count its points.
"$GOBIN/vegeta" plot results.json >plot.html
points=$(sed -n '/const rowData = /,/;/p' plot.html | tr -d '\n' | sed 's/^[^=]*=//; s/;.*//; s/NaN/null/g' |
  jq '[.[][1:][] | numbers] | length')
((points == 180)) || fail "vegeta plotted $points of 180 operations"
grep -q 'wrong: ERROR' plot.html || fail "vegeta's plot lacks the failures"
echo "ok: vegeta plots every operation"

"$BENCH" report run --format benchstat >bench.txt
# theirs UNIT ARM prints the median and the number of rounds that benchstat finds.
theirs() {
  "$GOBIN/benchstat" -format csv -filter ".unit:$1 /arm:$2" bench.txt bench.txt 2>/dev/null |
    awk -F, '/^Wirecost/ { sub(/.*n=/, "", $NF); print "[" $2 "," $NF "]" }'
}
expect ours.json "benchstat finds the same median over the same rounds" \
  "$(theirs ns/op mcp) as [\$seconds, \$n] | .cells[1] | (.latency_us.p50 - \$seconds * 1e6 | fabs) < 0.01 and .rounds == \$n"
expect ours.json "benchstat finds the same failures" \
  "$(theirs failed wrong) as [\$each, \$n] | .cells[2].failed == \$each * \$n"
