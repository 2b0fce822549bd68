#!/usr/bin/env bash
# Shows how finely the overheads of long jobs are resolved. It reads 100 µs that
# were planted on a 200 ms job, and counts the default plan's long-job overheads
# that are told from zero. Run it on a quiet machine.
# Usage: measure-long-jobs.sh [PLANTED_RUNS [DEFAULT_RUNS]]; they take 10 s and 55 s each.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

cat >planted.yaml <<'PLAN'
rounds: 6
arms: [http, {protocol: http, name: planted, handicap: 100us}]
scenarios: [{rate: 50, work: 200ms, duration: 1s, warmup: 100ms}]
PLAN
for ((run = 1; run <= ${1:-10}; run++)); do
  "$BENCH" run planted.yaml --out "planted$run" --format json 2>/dev/null |
    jq -r '[.cells[] | select(.overhead_us) | .arm + " " +
      (.overhead_us | "\(.p50 | round) ± \((.high - .low) / 2 | round) µs")] | join(", ")'
done

for ((run = 1; run <= ${2:-10}; run++)); do
  "$BENCH" run --out "default$run" --format json 2>/dev/null |
    jq '.cells[] | select(.scenario == "long" and .mode != "polling" and .overhead_us)'
done | jq -rs 'group_by([.arm, .mode])[] | map(.overhead_us) as $all |
  "\(.[0].arm) \(.[0].mode): told from zero in \($all | map(select(.low > 0 or .high < 0)) | length) of \(length); " +
  ($all | map("\(.p50 | round) ± \((.high - .low) / 2 | round)") | join(", ")) + " µs"'
