#!/usr/bin/env bash
# Checks the JavaScript arms in examples/js: their types, every mode that they
# offer, and that bench leaves none of their processes behind, however it ends.
#
# Needs Node.js 20, jq and curl.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm jq curl ps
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
modes='def modes($arm): [.cells[] | select(.arm == $arm) | .mode] | unique;'
four='["blocking", "polling", "push", "streaming"]'

start example plan.yaml "${short[@]}"
finish example 0
expect_no_failures "$work/example.json"
expect "$work/example.json" "A2A does all four modes" "$modes modes(\"a2a-js\") == $four"
expect "$work/example.json" "MCP blocks and streams, over HTTP and stdio" \
  "$modes"' [modes("mcp-js", "mcp-js-stdio")] | all(. == ["blocking", "streaming"])'
expect "$work/example.json" "they report as many changes of state as the Go servers" '
  def told($arm): [.cells[] | select(.arm == $arm and .mode == "streaming") | .per_op.events];
  told("a2a-js") == [6] and told("a2a-go") == [6] and ([told("mcp-js", "mcp-js-stdio", "mcp-go")] | all(. == [5]))'
expect "$work/example.json" "their CPU time and memory are read" \
  '[.cells[] | select(.arm | contains("-js")) | .server] | all(.cpu_us_per_op > 0 and .peak_rss_bytes > 0)'

cat >variants.yaml <<'PLAN'
control: false
arms:
  - {protocol: a2a, name: rest-1.0, binding: rest, version: "1.0", command: &a2a [node, a2a.js, "{{port}}"]}
  - {protocol: a2a, name: rest-0.3, binding: rest, version: "0.3", command: *a2a}
  - {protocol: a2a, name: jsonrpc-0.3, binding: jsonrpc, version: "0.3", command: *a2a}
  - {protocol: mcp, name: handshake, version: 2025-11-25, command: [node, mcp.js, "{{port}}"], path: /mcp}
scenarios:
  - {mode: [blocking, polling, streaming, push], work: 50ms, steps: 1, poll: 20ms}
PLAN
start variants variants.yaml "${short[@]}"
finish variants 0
expect_no_failures "$work/variants.json"
expect "$work/variants.json" "A2A does all four modes over REST and in 0.3" \
  "$modes [modes(\"rest-1.0\", \"rest-0.3\", \"jsonrpc-0.3\")] | all(. == $four)"
expect "$work/variants.json" "MCP blocks and streams in 2025-11-25" "$modes"' modes("handshake") == ["blocking", "streaming"]'

for ending in INT:130 KILL:137; do
  signal=${ending%:*}
  start "SIG$signal" plan.yaml --rounds 1 --rate 10 --duration 30s
  await "the three Node servers" has_seen 3
  sleep 3 # into the load, on most machines; the outcome must be the same before it
  note_processes
  kill -"$signal" "$driver"
  finish "SIG$signal" "${ending#*:}"
done

node a2a.js >"$work/address" &
await "the A2A server" test -s "$work/address"
reply=$work/reply.json

# call METHOD PARAMS
call() {
  curl --silent --show-error --max-time 60 --noproxy '*' --output "$reply" "$(cat "$work/address")/rpc" \
    -H 'A2A-Version: 1.0' -H 'Content-Type: application/json' -d "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"$1\",\"params\":$2}"
}

call SendMessage '{"message":{"messageId":"1","role":"ROLE_USER","parts":[{"text":"é"}],"metadata":{"ask":true}}}'
expect "$reply" "a job with ask waits for an answer" \
  '.result.task.status | .state == "TASK_STATE_INPUT_REQUIRED" and .message.parts[0].text == "Go on?"'
call SendMessage "$(jq -c '{message: {messageId: "2", taskId: .result.task.id, role: "ROLE_USER", parts: [{text: "yes"}]}}' "$reply")"
expect "$reply" "and ends with it" '.result.task.artifacts[0].parts[0].text == "processed:é:2:yes"'

call SendMessage '{"message":{"messageId":"3","role":"ROLE_USER","parts":[{"text":"x"}],"metadata":{"work_ms":600000}},"configuration":{"returnImmediately":true}}'
call CancelTask "$(jq -c '{id: .result.task.id}' "$reply")"
expect "$reply" "a running job can be cancelled" '.result.status.state == "TASK_STATE_CANCELED"'
