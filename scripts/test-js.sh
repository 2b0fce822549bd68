#!/usr/bin/env bash
# Checks the MCP server in examples/js: its types, every mode that it offers, and
# that bench leaves none of its processes behind, however it ends.
#
# Needs Node.js 20 and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm jq ps
use_bench

npm_copy "$root/examples/js" "$work/js"
cd "$work/js"
npm run --silent check
echo "ok: the types"

# descendants PID prints the id and the name of each process below one.
descendants() {
  ps -A -o pid= -o ppid= -o args= | awk -v top="$1" '
    { parent[$1] = $2; name[$1] = $3 }
    END { for (pid in parent) for (up = parent[pid]; up > 1; up = parent[up]) if (up == top) print pid, name[pid] }'
}

# start NAME ARGUMENT... starts a run as $driver. Its processes are noted in $seen.
start() {
  seen=$work/$1.processes
  : >"$seen"
  "$BENCH" run "${@:2}" --format json --out "$work/$1" >"$work/$1.json" 2>"$work/$1.log" &
  driver=$!
}

note_processes() { descendants "$driver" >>"$seen"; }

# has_seen COUNT tells whether that many Node servers have been noted.
has_seen() {
  note_processes
  (($(sort -u "$seen" | grep -c ' node$') >= $1))
}

# An orphan that has ended stays a zombie where nothing reaps it, as in many containers.
all_gone() {
  ! ps -o stat= -p "$(cut -d' ' -f1 "$seen" | sort -u | paste -sd, -)" | grep -v '^ *Z' >/dev/null
}

# finish NAME CODE waits for the run to end with that exit code.
finish() {
  local code=0
  while kill -0 "$driver" 2>/dev/null; do
    note_processes
    sleep 0.3
  done
  wait "$driver" || code=$?
  ((code == $2)) || fail "$1: bench ended with $code, not $2: $(cat "$work/$1.log")"
  grep -q ' node$' "$seen" || fail "$1: no Node server was seen"
  if ((code == 137)); then
    await "the servers to notice that bench is gone" all_gone
  fi
  all_gone || fail "$1: a process is left, among $(sort -u "$seen" | paste -sd' ' -)"
  echo "ok: $1: no process is left"
}

short=(--rounds 1 --rate 10 --duration 500ms --warmup 100ms)

start example plan.yaml "${short[@]}"
finish example 0
expect_no_failures "$work/example.json"
expect "$work/example.json" "it streams as many changes of state as the Go server, over HTTP and stdio" \
  '[.cells[] | select(.protocol == "mcp" and .mode == "streaming") | .per_op.events] == [5, 5, 5, 5]'
expect "$work/example.json" "its CPU time and memory are read" \
  '[.cells[] | select(.arm | contains("-js")) | .server] | all(.cpu_us_per_op > 0 and .peak_rss_bytes > 0)'

for ending in INT:130 KILL:137; do
  signal=${ending%:*}
  start "SIG$signal" plan.yaml --rounds 1 --rate 10 --duration 30s
  await "both Node servers" has_seen 2
  sleep 3 # into the load, on most machines; the outcome must be the same before it
  note_processes
  kill -"$signal" "$driver"
  finish "SIG$signal" "${ending#*:}"
done
