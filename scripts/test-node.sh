#!/usr/bin/env bash
# Tests what runtimes/contract leaves out for Node. Arguments pick parts; the default is all.
#
#   lint      tsc and oxlint
#   check     the verdicts that docs/check.md gives
#   heap      a small leak in a user's server, which its resident memory would hide
#   checkout  a slowdown planted in a git checkout of the MCP SDK, and an unknown version
#
# The packages are downloaded into bench's usual cache, unless they are there already.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm git jq
use_bench
(($#)) || set -- lint check heap checkout

cd "$work" # This folder is empty, so bench must use the source that it carries.

test_lint() {
  npm_copy "$root/runtimes/node" lint
  cp -R "$root/examples/quickstart/node" lint/server/quickstart # where it finds the packages and is checked
  (cd lint && npm run --silent check && npx --no-install oxlint --deny-warnings "$root"/scripts/{survey,conformance}/*.js)
  ! git -C "$root" grep -nE '.{121}' -- 'runtimes/node/*.js' || fail "those lines are over 120 columns"
}

test_check() {
  exits 1 check a2a,runtime=node,profile=hardened
  grep -q 'only through a database' log || fail "check ran a server that Node lacks: $(cat log)"
  exits 3 check {a2a,http,mcp,mcp\,tasks=extension},runtime=node --format json
  expect out "only the known checks fail" \
    '[.checks[] | select(.verdict == "fails" or .verdict == "untested") | "\(.arm) \(.id)"]
     == (["03", "04", "version-missing", "push-failure", "restart"] | map("a2a-node a2a-" + .))'
}

test_heap() {
  cat >leaky.cjs <<'END'
const kept = [];
require('node:http').createServer(async (request, response) => {
  const { id } = await require('node:stream/consumers').json(request);
  if (process.argv[3]) kept.push(Array(512).fill(id));
  response.setHeader('Content-Type', 'application/json');
  response.end(JSON.stringify({ jsonrpc: '2.0', id, result: { text: 'done' } }));
}).listen(process.argv[2], '127.0.0.1');
END
  echo '{rounds: 1, control: false, scenarios: [{rate: serial, duration: 10ms, warmup: 0, soak: 3s}]}' >soak.yaml
  exits 0 run soak.yaml --arm 'http,name=sound,expect=done,command=[node,leaky.cjs,"{{port}}"]' \
    --arm 'http,name=leaky,expect=done,command=[node,leaky.cjs,"{{port}}",leak]' --out soaked --format json
  expect out "4 kB a call are found" '[.cells[].metrics.retained_bytes] | .[1] - .[0] | . > 3000 and . < 5000'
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

for part; do
  declare -F "test_$part" >/dev/null || fail "there is no part $part"
  "test_$part"
done
