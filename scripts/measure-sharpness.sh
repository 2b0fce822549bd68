#!/usr/bin/env bash
# Repeats a serial run of the Go MCP server, its twin, and a copy with 5 µs planted.
# Usage: measure-sharpness.sh [RUNS [ROUNDS]]; 55 rounds take about 20 s. Run it on a quiet machine.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

for ((run = 1; run <= ${1:-20}; run++)); do
  began=$SECONDS
  "$BENCH" run serial --arm mcp --arm mcp,name=planted,handicap=5us --rounds "${2:-55}" --seed "$run" \
    --out "run-$run" --format json 2>/dev/null |
    jq -c '{twin: .cells[1].ratio, planted: .cells[2].overhead_us}' |
    tee -a readings | jq -r '"twin \(.twin | [.p50, .low, .high] | map((. - 1) * 1000 | round / 10))%, " +
      "5 µs read as \(.planted | [.p50, .low, .high] | map(. * 10 | round / 10))"'
  echo $((SECONDS - began)) >>seconds
done

jq -rs --slurpfile seconds seconds '
  def range_of: "\(min * 10 | round / 10) to \(max * 10 | round / 10)";
  "a run took \($seconds | range_of) s",
  "5 µs read as \(map(.planted.p50) | range_of) µs; within ±3 µs in \(map(select(.planted.p50 - 5 | fabs <= 3)) | length) of \(length)",
  "the ratio of a twin was known to ±\(map(.twin | (.high - .low) * 50) | range_of)%",
  "twins called different: \(map(select(.twin.low > 1 or .twin.high < 1)) | length) of \(length)"' readings
