#!/usr/bin/env bash
# Repeats a calibration with identical servers and a planted 20 µs, and sets the
# interleaved schedule beside the sequential one. Run it on a quiet machine.
# Usage: measure-sharpness.sh [RUNS [SEQUENTIAL_RUNS]]; a run takes 35 s, a sequential one 100 s.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

for ((run = 1; run <= ${1:-20}; run++)); do
  "$BENCH" calibrate --handicap 20us --format json 2>/dev/null | tee -a "$work/interleaved" |
    jq -r '[.readings[] | "\(.planted_us) µs read as \(.overhead_us | [.p50, .low, .high] | map(. * 10 | round / 10))"] + .warnings | join("; ")'
  if ((run <= ${2:-2})); then
    "$BENCH" calibrate --handicap 20us --schedule sequential --format json 2>/dev/null >>"$work/sequential"
  fi
done

touch "$work/sequential"
jq -rn --slurpfile runs "$work/interleaved" --slurpfile sequential "$work/sequential" '
  def median: sort | if length == 0 then nan else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
  def tenths: . * 10 | round / 10;
  def halves: map(.readings[0].overhead_us | (.high - .low) / 2);
  ($runs | map(.readings[0].overhead_us)) as $same | ($runs | map(.readings[1].overhead_us)) as $planted |
  "identical servers, median half-width: interleaved ±\($runs | halves | median | tenths) µs, sequential \($sequential | halves | map(tenths)) µs",
  "sequential over interleaved: \(($sequential | halves | median) / ($runs | halves | median) | tenths)",
  "identical servers called different: \($same | map(select(.low > 0 or .high < 0)) | length) of \($runs | length)",
  "20 µs told from zero and read within ±8 µs: \($planted | map(select(.low > 0 and .p50 >= 12 and .p50 <= 28)) | length) of \($runs | length), median \($planted | map(.p50) | median | tenths) µs",
  "send_lag at p50: \($runs | map(.send_lag_us) | median | tenths) µs; time.Sleep: \($runs | map(.sleep_lateness_us) | median | tenths) µs",
  "driver: \($runs | map(.driver_cores) | median * 100 | tenths)% of a core for three arms at 100 a second"'
