#!/usr/bin/env bash
# Runs bench gate on three slowdowns of 1 ms, each planted in a checkout of the MCP
# Go SDK, and then on the same version on both sides. It prints each exit code and time.
# Usage: measure-gate.sh [SAME_RUNS [PLANT...]], with plants from client, progress, large
# and none. A gate takes one to three minutes. Run it on a quiet machine.
# Set KEEP to an absolute folder to keep the runs.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
source "$(dirname "$0")/planted.sh"
need go git jq
use_bench
runs=${1:-20}
(($# > 1)) && shift || set -- client progress large
sdk_checkout "$work/go-sdk"
cd "$work/go-sdk"

# gate NAME prints how a gate of the checkout's files against its last commit ended.
gate() {
  local status=0 began=$SECONDS
  "$BENCH" gate --arm mcp,sdk=.@main --arm mcp,sdk=. --out "${KEEP:-$work}/$1" --format json \
    >"$work/verdict.json" 2>"$work/log" || status=$?
  [[ -s $work/verdict.json ]] || fail "$1: $(cat "$work/log")"
  echo "$1: exit $status in $((SECONDS - began)) s $(jq -c '[.cells[] | . as $cell | .metrics[] |
    select(.decides and (.verdict == "worse" or .verdict == "undecided")) |
    "\($cell.arm), \($cell.condition) \($cell.call // ""): \(.metric) \(.verdict)"]' "$work/verdict.json")"
}

for slowdown; do
  [[ $slowdown != none ]] || continue
  plant_slowdown "$slowdown"
  gate "$slowdown"
  git checkout -q .
done
for ((run = 1; run <= runs; run++)); do
  gate "same-$run"
done | tee "$work/same"
echo "the same version, in all:"
cut -d ' ' -f 2,3 "$work/same" | sort | uniq -c
