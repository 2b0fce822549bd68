#!/usr/bin/env bash
# Repeats the default plan on three MCP servers of one SDK version, the last with
# a handicap of 10% of its latency, and counts the exit codes of bench compare.
# Usage: measure-verdicts.sh [RUNS]; a run takes a minute. Run it on a quiet machine.
# Set KEEP to an absolute folder to keep the runs.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

arm=mcp,sdk=v1.9.1
handicap=$("$BENCH" run --arm "$arm" --arm "$arm" --arm "$arm" --mode blocking --connection reuse --rounds 3 --duration 1s --out first --format json 2>/dev/null |
  jq '.cells[0].latency_us.p50 / 10 | round')
echo "10% of the short job's p50 is $handicap µs"

# verdict RUN OTHER prints the exit code for one arm, by marking the other as a control, which never decides.
verdict() {
  rm -rf alone && cp -r "$1" alone
  jq --arg other "$2" '(.plan.arms[] | select(.name == $other)).control = true' "$1/run.json" >alone/run.json
  "$BENCH" compare alone --threshold 5% >/dev/null 2>&1 && echo 0 || echo $?
}

for ((run = 1; run <= ${1:-20}; run++)); do
  "$BENCH" run --arm "$arm,name=old" --arm "$arm,name=same" --arm "$arm,name=slow,handicap=${handicap}us" \
    --seed "$run" --out "${KEEP:-.}/run$run" >/dev/null 2>&1
  echo "same version: exit $(verdict "${KEEP:-.}/run$run" slow), handicap: exit $(verdict "${KEEP:-.}/run$run" same)"
done | tee verdicts
echo "in all:"
tr , '\n' <verdicts | sed 's/^ //' | sort | uniq -c
