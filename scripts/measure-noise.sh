#!/usr/bin/env bash
# Repeats a run of the short job beside processes that are busy for 5 to 60 ms and
# then idle for 5 to 40, and shows how well the floors and the medians agree.
# Usage: measure-noise.sh [RUNS [BUSY_PROCESSES]]; a run takes 16 s. With 0 processes it counts false alarms.
# The runs are kept if OUT names a folder. It needs bash 5.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
[[ -n ${EPOCHREALTIME:-} ]] || fail "this needs bash 5"

busy_in_bursts() {
  RANDOM=$1
  while true; do
    local until=$((${EPOCHREALTIME/[.,]/} + (5 + RANDOM % 56) * 1000)) pause
    while ((${EPOCHREALTIME/[.,]/} < until)); do :; done
    printf -v pause '0.%03d' $((5 + RANDOM % 36))
    sleep "$pause"
  done
}

for ((process = 1; process <= ${2:-2}; process++)); do
  busy_in_bursts "$process" 2>/dev/null &
done

echo '{name: noise, rounds: 6, scenarios: [{name: short, rate: 100, duration: 2250ms, warmup: 250ms}]}' \
  >"$work/plan.yaml"
for ((run = 1; run <= ${1:-6}; run++)); do
  "$BENCH" run "$work/plan.yaml" --out "${OUT:-$work}/run-$run" --format json 2>/dev/null | tee -a "$work/reports" |
    jq -r '[.cells[] | select(.baseline and (.control | not))
      | "\(.arm) floor \(.floor_us.p10 | round) µs, median \(.overhead_us.p50 | round) µs"]
      + [[.findings[].code] | unique | join(" ")] | join("; ")'
done

jq -rs '
  def spread: max / min * 100 | round / 100;
  (map(.cells[] | select(.baseline and (.control | not))) | group_by(.arm)[] |
    "\(.[0].arm), largest over smallest: floor \(map(.floor_us.p10) | spread), " +
    "median \(map(.overhead_us.p50) | spread), ratio \(map(.ratio.p50) | spread)"),
  "noisy_machine: \(map(select(any(.findings[]; .code == "noisy_machine"))) | length) of \(length) runs"
' "$work/reports"
