#!/usr/bin/env bash
# Renews the stored runs in results/ and docs/overhead.svg, and prints the figures that the manual quotes.
# It takes about 15 minutes, on a machine that does nothing else.
#
#   renew-results.sh prepare    installs what the runs need, which may be done on a busy machine
#   renew-results.sh            renews every run
#   renew-results.sh NAME...    renews some: runtimes, study-python, study, anatomy, libraries
#   renew-results.sh figures    prints the figures of the runs as they are stored
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq python3 node
use_bench
cd "$root"
all=(runtimes study-python study anatomy libraries)

# run NAME [FLAG...] measures one of the stored runs. The studies are shorter than their plans, to fit the time.
run() {
  local arguments
  case $1 in
  runtimes) arguments=(--runtime "go,python,node") ;;
  study-python) arguments=(study-python --rounds 6 --duration 1s --warmup 200ms) ;;
  study) arguments=(study --rounds 3 --duration 1s) ;;
  anatomy) arguments=(anatomy --runtime "go,python,node" --rounds 4 --duration 1s) ;;
  libraries) arguments=(examples/libraries.yaml) ;;
  *) fail "$1 is not one of ${all[*]}" ;;
  esac
  "$BENCH" run "${arguments[@]}" "${@:2}" >/dev/null
}

# The stored run is replaced only by a whole one. One that failed stays in results/NAME-new, and can be resumed.
renew() {
  run "$1" --out "results/$1-new"
  rm -rf "results/$1"
  mv "results/$1-new" "results/$1"
  if [[ $1 == runtimes ]]; then
    "$BENCH" report results/runtimes --chart 1 >docs/overhead.svg
  fi
}

# show NAME WHERE FILTER prints what a jq filter takes from a run's report.
show() {
  [[ -d results/$1 ]] || return 0
  printf '\n== results/%s, for %s\n' "$1" "$2"
  "$BENCH" report "results/$1" --format json | jq -r '
    def two: . * 100 | round / 100;
    def time: if . then "\(.p50 | round) ± \(((.high // .p50) - (.low // .p50)) / 2 | round) µs" else "baseline" end;
    def row: "\(.title): \(.arm): p50 \(.latency_us.p50 | round) µs; over \(.baseline // "nothing") " +
      "\(.overhead_us | time), ×\(.ratio.p50 // 1 | two); \(.metrics.bytes | round) B, of which " +
      "\(.per_op.response_body_bytes | round) in response bodies; CPU \(.metrics.cpu | round) µs; " +
      "\(.metrics.memory / 1048576 | two) MiB";
    def measured: .cells[] | select(.ok > 0 and (.control | not));
    def a2a_over_mcp: [measured | select(.work_us == 0)] | group_by(.condition)[] |
      (.[] | select(.protocol == "mcp").overhead_us.p50) as $mcp | .[] | select(.protocol == "a2a") |
      "\(.title): \(.arm) adds \(.overhead_us.p50 / $mcp | two) times what MCP adds";
    ('"$3"'), (.warnings[]? | "warning: \(.)")'
}

figures() {
  show runtimes "README.md, docs/choosing.md and docs/reports.md" 'measured | select(.condition == 0) | row'
  echo "Their tests want each figure as bench report results/runtimes writes it."
  show study-python docs/study.md '(measured | row), a2a_over_mcp'
  show study docs/study.md '(measured | row), a2a_over_mcp'
  show anatomy "the settings to change first, in docs/choosing.md" '.ladders[].steps[] |
    "\(.from) to \(.arm): \(.overhead_us | time), \(.wire_bytes | round) B \([.tunings[]?.code] | join("; "))"'
  show libraries "the SDKs' lines and the other libraries, in docs/choosing.md" 'measured | row'
}

case ${1:-} in
prepare)
  for name in study-python anatomy libraries; do
    run "$name" --rounds 1 --rate 10 --duration 100ms --warmup 0s --out "$work/$name"
  done
  ;;
figures) figures ;;
*)
  (($#)) || set -- "${all[@]}"
  for name; do renew "$name"; done
  figures
  ;;
esac
