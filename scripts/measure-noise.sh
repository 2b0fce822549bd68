#!/usr/bin/env bash
# Repeats the serial plan on a quiet machine, and then beside two processes that are busy for 5 to 60 ms
# and idle for 5 to 40. It shows how well the runs agree on A2A's time over MCP's.
# Usage: measure-noise.sh [RUNS]; a run takes about 15 s. It needs bash 5.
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

# repeat NAME
repeat() {
  for ((run = 1; run <= runs; run++)); do
    "$BENCH" run serial --seed "$run" --out "$work/$1-$run" --format json 2>/dev/null |
      jq -c 'def ratio($arm): .cells[] | select(.arm == $arm) | .ratio.p50;
        {ratio: (ratio("a2a") / ratio("mcp")), codes: ([.findings[].code] | unique | join(" "))}' |
      tee -a "$work/readings" | jq -r "\"$1: A2A takes \(.ratio * 1000 | round / 1000) times MCP's time \(.codes)\""
  done
}

runs=${1:-3}
repeat quiet
busy_in_bursts 1 2>/dev/null &
busy_in_bursts 2 2>/dev/null &
repeat busy
jq -rs '"the largest is \(map(.ratio) | (max / min - 1) * 1000 | round / 10)% over the smallest"' "$work/readings"
