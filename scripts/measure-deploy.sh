#!/usr/bin/env bash
# Checks a sizing and a gateway's cost against known answers, and then measures the real gateways.
#
#   scripts/measure-deploy.sh [sizing] [replicas] [relay] [gateways]
#
# Needs jq, and for the gateways nginx, Python 3 and Node.js 20.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
(cd "$root" && go build -o "$work/knownrate" ./scripts/knownrate)
cd "$work"

known() { echo "command=[./knownrate, -port, '{{port}}', $1]"; }
json() { "$BENCH" "$@" --format json 2>log || [[ $? == [34] ]] || fail "$(<log)"; }

sizing() {
  json capacity --arm "http,$(known '-work, 4ms')" --target 2000 --rounds 2 | jq -r '.cells[0].sizing |
    "4 ms a call, 2,000 a second: \(.cores) cores (8 to 14 are right) in \(.replicas) replicas"'
}

# Each replica holds 100 calls a second, so this machine can carry several. A relay spreads the load over them.
replicas() {
  local advised count
  advised=$(json capacity --arm "http,$(known '-rate, 100, -work, 1ms')" --target 400 --rounds 1 | jq '.cells[0].sizing.replicas')
  for count in "$advised" $((advised / 3)); do
    json run one-call --rate 400 --duration 3s --warmup 200ms --rounds 1 --budget p99=50ms \
      --arm "http,name=spread,$(known "-replicas, $count, -rate, 100, -work, 1ms")" | jq -r --arg count "$count" '
      "400 a second on \($count) replicas: p99 is \(.cells[0].metrics.p99 / 1000 | round) ms, and its limit of 50 is \(.budgets[0].verdict)"'
  done
}

relay() {
  local backend
  for backend in 0s 3ms; do
    json run serial --rounds 6 --warmup 200ms --arm "http,name=backend,handicap=$backend" \
      --arm "http,name=plain,upstream=backend,$(known "-upstream, '{{upstream}}'")" \
      --arm "http,name=busy,upstream=backend,$(known "-upstream, '{{upstream}}', -work, 1ms")" | jq -r --arg backend $backend '
      def more(figure): [.cells[] | select(.arm == "busy", .arm == "plain") | figure] | .[1] - .[0] | round;
      "a relay with 1 ms of work, before a backend with \($backend): \(more(.overhead_us.p50)) µs more time, \(more(.metrics.cpu)) µs more CPU"'
  done
}

gateways() {
  use_gateways
  json run "$root/examples/gateway/plan.yaml" --rounds 3 --warmup 2s --out gateways >/dev/null
  "$BENCH" report gateways
}

(($# > 0)) || set -- sizing replicas relay gateways
for part; do
  "$part"
  echo "($part ended at $SECONDS s)"
done
