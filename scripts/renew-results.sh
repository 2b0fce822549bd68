#!/usr/bin/env bash
# Renews the stored runs in results/, and from them the tables and charts of README.md and docs/choosing.md.
# Measuring takes about 20 minutes, on a machine that does nothing else.
#
#   renew-results.sh prepare [PART...]    installs and builds what the runs need; the machine may be busy
#   renew-results.sh [PART...]            measures every part, or those that are named, and then writes
#   renew-results.sh write                writes from the runs as they are stored, and prints what prose quotes
#
# The parts are sdks (the table), study, study-python, and one for each chart, such as mcp-python or a2a-rust.
# FLAGS is added to each run: FLAGS="--rounds 3 --duration 100ms" tries the script.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
cd "$root"
charts=({mcp,a2a}-{go,python,node,rust})
all=(sdks "${charts[@]}" study-python study)

# measure PART [FLAG...] makes a part's run. 
measure() {
  local arguments releases=(releases "${1%-*},runtime=${1#*-}" --scenario short)
  case $1 in
  sdks) arguments=(run examples/sdks.yaml --max-time 330s) ;;
  mcp-go | a2a-go) arguments=("${releases[@]}" --last 5 --rounds 30 --max-time 25s) ;;
  mcp-python) arguments=("${releases[@]}" --last 10 --rounds 8 --duration 1500ms --max-time 110s) ;;
  a2a-python) arguments=("${releases[@]}" --last 5 --rounds 8 --duration 1s --max-time 60s) ;;
  mcp-node | a2a-node) arguments=("${releases[@]}" --last 5 --rounds 6 --duration 2s --max-time 180s) ;;
  mcp-rust | a2a-rust) arguments=("${releases[@]}" --last 3 --rounds 20 --duration 100ms --max-time 10s) ;;
  study-python) arguments=(run study-python --rounds 5 --duration 1s) ;;
  study) arguments=(run study --rounds 3 --duration 1s) ;;
  *) fail "$1 is not one of ${all[*]}" ;;
  esac
  "$BENCH" "${arguments[@]}" "${@:2}" >/dev/null
}

# A stored run is replaced only by a whole one. One that failed stays in results/PART-new, and can be resumed.
renew() {
  local began=$SECONDS flags
  read -ra flags <<<"${FLAGS:-}"
  measure "$1" --out "results/$1-new" "${flags[@]}"
  rm -rf "results/$1" "results/$1-new"/{report.html,.lock} # bench report makes the page again
  mv "results/$1-new" "results/$1"
  echo "== $1 took $((SECONDS - began)) s, and $(du -sk --apparent-size "results/$1" | cut -f1) KiB"
}

# query PART FILTER applies a function of results.jq to a run's report.
query() {
  "$BENCH" report "results/$1" --format json |
    jq -r -L scripts --slurpfile header "results/$1/run.json" "include \"results\"; $2"
}

# fill FILE FILTER replaces what stands between the two marks in a file.
fill() {
  query sdks "$2" >"$work/table"
  sed -e '/^<!-- scripts\/renew-results.sh/,/^<!-- end/{/^<!--/!d}' \
    -e "/^<!-- scripts\/renew-results.sh/r $work/table" "$1" >"$work/filled"
  cp "$work/filled" "$1"
}

write() {
  local stored=()
  mkdir -p docs/charts
  for part in "${charts[@]}"; do
    if [[ -d results/$part ]]; then stored+=("$part"); fi
  done
  if [[ -d results/sdks ]]; then
    fill README.md 'readme($header[0])'
    fill docs/choosing.md "choosing(\$header[0]; \"${stored[*]}\" | split(\" \"))"
  fi
  for part in "${all[@]}"; do
    [[ -d results/$part ]] || continue
    printf '\n== results/%s\n' "$part"
    case $part in
    sdks) ;;
    study*) query "$part" study_figures ;;
    *)
      "$BENCH" report "results/$part" --format svg >"docs/charts/$part.svg"
      query "$part" 'large_steps, (.releases[] | select(.error) | "\(.version): \(.error | split("\n")[0])")'
      ;;
    esac
    query "$part" '.warnings[] | "warning: \(.)"'
  done
  printf '\nBy hand: the figures of docs/study.md, and in docs/choosing.md what bench profile finds in each step.\n'
}

case ${1:-} in
prepare)
  shift
  (($#)) || set -- "${all[@]::${#all[@]}-1}" # the Go study needs nothing
  for part; do
    # Three calls show that each server runs.
    measure "$part" --rounds 3 --max-time 1s --rate serial --duration 1ms --warmup 0s --out "$work/$part"
  done
  ;;
write) write ;;
*)
  (($#)) || set -- "${all[@]}"
  for part; do renew "$part"; done
  write
  ;;
esac
