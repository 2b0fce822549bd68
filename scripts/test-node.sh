#!/usr/bin/env bash
# Tests the Node servers and clients. Arguments pick parts; the default is all but "versions".
#
#   lint      tsc and oxlint
#   servers   every variant of the servers, in every mode
#   scripts   scripts, with a list of tools, a resource and a prompt
#   clients   the official clients, in every mode
#   check     the verdicts that docs/check.md gives
#   checkout  a slowdown planted in a git checkout of the MCP SDK, and an unknown version
#   versions  the servers and clients on the oldest releases of the SDKs
#
# The packages are downloaded into bench's usual cache, unless they are there already.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
source "$root/scripts/sessions.sh"
need node npm git jq
use_bench
(($#)) || set -- lint servers scripts clients check checkout

cd "$work" # This folder is empty, so bench must use the source that it carries.
cat >plan.yaml <<'PLAN'
rounds: 1
duration: 100ms
warmup: 0s
control: false
runtimes: [node]
scenarios:
  - {name: tiny, mode: [blocking, polling, streaming, push], rate: 20, work: 20ms, steps: 1, poll: 10ms}
PLAN

# measure CELLS CONNECTIONS ARM... wants that many cells, all without a failure.
measure() {
  local arms=("${@:3}")
  rm -rf run
  "$BENCH" run plan.yaml --connection "$2" "${arms[@]/#/--arm=}" --out run --format json >report.json 2>log ||
    fail "${arms[*]}: $(cat log)"
  expect_no_failures report.json
  expect report.json "$1 cells were measured: ${arms[*]}" ".cells | length == $1"
}

# exits CODE ARGUMENT... runs bench, and leaves its output in the files out and log.
exits() {
  local code=0
  "$BENCH" "${@:2}" >out 2>log || code=$?
  ((code == $1)) || fail "bench ${*:2} ended with $code, not $1: $(cat log out)"
}

test_lint() {
  npm_copy "$root/runtimes/node" lint
  cp -R "$root/examples/quickstart/node" lint/server/quickstart # where it finds the packages and is checked
  (cd lint && npm run --silent check && npx --no-install oxlint --deny-warnings "$root/scripts/survey/count-tokens.js")
  ! git -C "$root" grep -nE '.{121}' -- 'runtimes/node/*.js' || fail "those lines are over 120 columns"
}

test_servers() {
  measure 24 reuse,close http mcp a2a
  expect report.json "every server tells its runtime, CPU time and memory" \
    '(.servers | all(.runtime_version | startswith("node "))) and (.cells | all(.server.cpu_us_per_op > 0))'
  measure 28 reuse http,http=2,tls=mutual,auth=bearer mcp,transport=stdio mcp,version=2025-11-25,transport=stdio \
    mcp,session=stateful mcp,version=2025-11-25 mcp,response=sse,http=2 mcp,tasks=extension,tls=on
  measure 26 reuse a2a,version=0.3 a2a,binding=rest,part=file a2a,binding=rest,version=0.3,part=data \
    a2a,binding=grpc,tls=mutual,auth=bearer a2a,binding=grpc,version=0.3,history=1 a2a,backend=mcp a2a,reply=message \
    a2a,store=lean a2a,http=2 a2a,binding=rest,version=0.3,part=file
  exits 1 check a2a,runtime=node,profile=hardened
  grep -q 'only through a database' log || fail "check ran a server that Node lacks: $(cat log)"
}

test_scripts() { expect_scripts node; }

test_clients() {
  measure 24 reuse,close {http,mcp,a2a},client=sdk
  expect report.json "a connection is opened for each request of a close cell" \
    '[.cells[] | select(.connection == "close")] | length == 12 and all(.per_op.dials >= .per_op.round_trips)'
  measure 25 reuse mcp,client=sdk,{transport=stdio,session=stateful\,tls=mutual\,auth=bearer,tasks=extension} \
    a2a,client=sdk,{version=0.3\,part=data,binding=rest\,part=file,binding=grpc\,version=0.3} \
    a2a,client=sdk,binding=grpc,tls=mutual,auth=bearer
  expect report.json "the clients count the events of each stream and the callbacks of each job" \
    '.cells | all((.mode != "streaming" or .per_op.events >= 4) and (.mode != "push" or .per_op.callbacks >= 4))'
  measure 8 reuse http http,client=sdk
  expect report.json "the two clients of bare JSON-RPC count the same replies, but for a digit in each id" \
    '[.cells[] | select(.mode != "polling")] | group_by(.mode) | length == 3 and all(map(.per_op)
     | .[0].events == .[1].events and (.[0].response_body_bytes - .[1].response_body_bytes | fabs) <= 4)'
}

test_check() {
  exits 3 check {a2a,http,mcp,mcp\,tasks=extension},runtime=node --format json
  expect out "only the known checks fail" \
    '[.checks[] | select(.verdict == "fails" or .verdict == "untested") | "\(.arm) \(.id)"]
     == (["03", "04", "version-missing", "push-failure", "restart"] | map("a2a-node a2a-" + .))'
}

test_checkout() {
  exits 1 run --arm mcp,runtime=node,sdk=2.99.0 --out unknown
  grep -q 'cannot install @modelcontextprotocol/server 2.99.0' log || fail "an unknown version: $(cat log)"

  # A release with its built files stands in for the SDK's repository, which the registry does not have.
  local version commit
  version=$(jq -r '.dependencies["@modelcontextprotocol/server"]' "$root/runtimes/node/package.json")
  tar -xzf "$(npm pack --silent "@modelcontextprotocol/server@$version")"
  git -C package init --quiet
  git -C package add .
  git -C package -c user.name=test -c user.email=test@localhost commit --quiet --message "Import the SDK"
  commit=$(git -C package rev-parse HEAD)
  local slowdown='for (const end = performance.now() + 1; performance.now() < end; );'
  sed -i.old "s/^\tasync function serveModern(.*{\$/& $slowdown/" package/dist/index.mjs && rm package/dist/*.old
  ! git -C package diff --quiet || fail "found no place for the slowdown in the MCP SDK"

  # The test compares cold servers. A slowdown of this size shows without a settled latency.
  echo '{rounds: 6, control: false, scenarios: [{name: short, rate: 100, warmup: 0s, duration: 2s}]}' >short.yaml
  exits 0 run short.yaml --arm=mcp,runtime=node,{name=committed\,sdk=./package@HEAD,name=planted\,sdk=./package} \
    --out planted --format json
  expect out "the run names the commit, and the arm that has edits" \
    ".servers | all(.sdk_commit == \"$commit\" and (.sdk_dirty == true) == (.arm == \"planted\"))"
  [[ $(git -C package status --porcelain) == " M dist/index.mjs" ]] || fail "the checkout changed"
  exits 3 compare planted
  echo "ok: 1 ms planted in a checkout of the MCP SDK is caught"
}

test_versions() {
  measure 16 reuse mcp,sdk=2.0.0{,\,client=sdk,\,session=stateful,\,transport=stdio}
  expect report.json "the servers run 2.0.0" '.servers | all(.sdk_version == "2.0.0")'
  measure 16 reuse a2a,sdk=1.0.1{,\,client=sdk,\,version=0.3,\,binding=grpc}
  expect report.json "the servers run 1.0.1" '.servers | all(.sdk_version == "1.0.1")'
}

for part; do
  declare -F "test_$part" >/dev/null || fail "there is no part $part"
  "test_$part"
done
