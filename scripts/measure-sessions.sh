#!/usr/bin/env bash
# Holds 100 and 1,000 sessions, and reads 20,000 and 200,000 inputs. Ten times as many
# must cost the driver no more than ten times the memory. Needs Linux and 3,000 file descriptors.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$work"

# weigh NAME SCENARIO leaves the driver's own peak memory, without its servers', in $kilobytes.
weigh() {
  echo "{rounds: 1, duration: 1s, warmup: 0, control: false, arms: ['mcp,session=stateful'], scenarios: [$2]}" >plan.yaml
  "$BENCH" run plan.yaml --out "$1" --format json >report.json 2>log &
  local driver=$! peak
  while peak=$(awk '/^VmHWM/ {print $2}' "/proc/$driver/status" 2>/dev/null) && [[ $peak ]]; do
    kilobytes=$peak
    sleep 0.05
  done
  wait "$driver" || fail "$1: $(cat log)"
  jq -r --arg what "$1: driver $((kilobytes / 1000)) MB" '.cells[0] |
    "\($what), \(.ok) of \(.offered) calls, \(.server.rss_bytes_per_session | if . then round else "no" end) bytes a session"' report.json
}

for sessions in 100 1000; do
  smaller=${kilobytes:-}
  weigh "$sessions-sessions" "{sessions: $sessions, rate: 1000}"
done
((kilobytes <= 10 * smaller)) || fail "ten times the sessions took over ten times the memory"

for inputs in 20000 200000; do
  smaller=$kilobytes
  seq -f '{"text": "%0100.0f"}' "$inputs" >inputs.jsonl
  weigh "$inputs-inputs" "{mix: [{inputs: inputs.jsonl}]}"
done
((kilobytes <= 10 * smaller)) || fail "ten times the inputs took over ten times the memory"
