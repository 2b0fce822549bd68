#!/usr/bin/env bash
# Checks that the overheads of long jobs are resolved: a planted 100 µs on a 200 ms
# job, and those of the default run. Run it on a quiet machine.
# Usage: measure-long-jobs.sh [PLANTED_RUNS [DEFAULT_RUNS]]; they take 6 s and a minute each.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

cat >planted.yaml <<'PLAN'
{rounds: 6, arms: [http, "http,name=planted,handicap=100us"],
 scenarios: [{rate: 40, work: 200ms, jitter: 50ms, duration: 475ms, warmup: 100ms}]}
PLAN
for ((run = 1; run <= ${1:-10}; run++)); do
  "$BENCH" run planted.yaml --out "planted-$run" --format json 2>/dev/null | jq -r '
    .cells[] | select(.arm == "planted") | .overhead_us | map_values(round) |
    "100 µs read as \(.p50) (\(.low) to \(.high))"'
done

touch reports
for ((run = 1; run <= ${2:-10}; run++)); do
  "$BENCH" run --out "default-$run" --format json 2>/dev/null >>reports
done
jq -rs '
  def distinct: .overhead_us | .low > 0 or .high < 0;
  (map(.cells[] | select(.work_us > 0 and .mode != "polling" and .baseline)) | group_by([.arm, .mode])[] |
    "\(.[0].arm) \(.[0].mode): told from zero in \(map(select(distinct)) | length) of \(length) runs"),
  (map([.findings[].code] | unique[]) | group_by(.)[] | "\(.[0]): raised in \(length) runs")' reports
