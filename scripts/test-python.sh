#!/usr/bin/env bash
# Tests the Python servers and clients. Arguments pick parts; the default is all but "study".
#
#   lint      ruff and mypy
#   servers   every variant of the servers, in every mode
#   scripts   scripts, with a list of tools, a resource and a prompt
#   clients   the official clients, in every mode
#   check     the verdicts that docs/check.md gives
#   checkout  a slowdown planted in a git checkout of the MCP SDK, and an unknown version
#   study     the servers and clients on the study's SDK versions
#
# The packages are downloaded into bench's usual cache, unless they are there already.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
source "$root/scripts/sessions.sh"
need python3 git jq
use_bench
(($#)) || set -- lint servers scripts clients check checkout

cd "$work" # This folder is empty, so bench must use the source that it carries.
cat >plan.yaml <<'PLAN'
rounds: 1
duration: 100ms
warmup: 0s
control: false
runtimes: [python]
scenarios:
  - {name: tiny, mode: [blocking, polling, streaming, push], rate: 20, work: 20ms, steps: 1, poll: 10ms}
PLAN

# run_arms CELLS [FLAG...] -- ARM... expects that many cells, all without a failure.
run_arms() {
  local cells=$1 flags=() arm
  shift
  while [[ $1 != -- ]]; do flags+=("$1") && shift; done
  shift
  for arm; do flags+=(--arm "$arm"); done
  rm -rf run
  "$BENCH" run plan.yaml "${flags[@]}" --out run --format json >report.json 2>log || fail "$*: $(cat log)"
  expect_no_failures report.json
  expect report.json "$cells cells were measured: $*" ".cells | length == $cells"
}

# Leaves the interpreter of the pinned installation in $python. A failed install would show here first.
find_installation() {
  PIP_TARGET=$work/elsewhere PIP_PREFIX=$work/elsewhere run_arms 1 --mode blocking -- http
  [[ ! -e elsewhere ]] || fail "pip's settings sent packages out of the cache"
  python3 -m venv --without-pip tools
  python=$work/tools/bin/python
  local cache=${XDG_CACHE_HOME:-$HOME/.cache} folder
  [[ $OSTYPE != darwin* ]] || cache=$HOME/Library/Caches
  for folder in "$cache"/wirecost/runtimes/python-*; do
    if cmp -s "$folder/requirements.txt" "$root/runtimes/python/requirements.txt"; then
      packages=$(echo "$folder"/env/lib/"$(basename tools/lib/python3*)"/site-packages)
      [[ ! -d $packages/pip ]] || break
    fi
  done
  [[ -d ${packages:-}/pip ]] || fail "found no installation in $cache"
  echo "$packages" >"$(echo tools/lib/python3*/site-packages)/pinned.pth"
}

# The modules for the MCP SDK's 1.x line are checked against that line, in an environment of their own.
test_lint() {
  local folder=$root/runtimes/python examples=$root/examples/quickstart/python
  "$python" -m pip install --quiet --no-compile -r "$folder/requirements-lint.txt" -r "$folder/requirements-fastmcp.txt"
  python3 -m venv --without-pip v1
  cp tools/lib/python3*/site-packages/pinned.pth v1/lib/python3*/site-packages
  v1/bin/python -m pip install --quiet --no-compile mcp==1.30.0
  (
    cd "$folder"
    "$python" -m ruff format --no-cache --config pyproject.toml --check . "$examples"
    "$python" -m ruff check --no-cache --config pyproject.toml . "$examples"
    "$python" -m mypy --cache-dir "$work/mypy"
    "$python" -m mypy --cache-dir "$work/mypy-v1" --python-executable "$work/v1/bin/python" wirecost/*/mcp_v1.py
  )
}

test_servers() {
  run_arms 24 --connection reuse,close -- http mcp a2a
  expect report.json "every server names its versions" \
    '.servers | all(.runtime_version | startswith("python 3.")) and ([.[].sdk] == ["", "mcp", "a2a-sdk"])'
  expect report.json "every server tells its CPU time" '.cells | all(.server.cpu_us_per_op > 0)'
  run_arms 24 -- http,stack=stdlib,tls=mutual,auth=bearer mcp,transport=stdio mcp,session=stateful \
    mcp,version=2025-11-25,transport=stdio mcp,version=2025-11-25,response=sse,tls=mutual,auth=bearer \
    mcp,tasks=extension,tls=on
  run_arms 26 -- a2a,version=0.3,store=lean a2a,binding=rest,part=data,profile=hardened \
    a2a,binding=rest,version=0.3,part=file a2a,binding=grpc,tls=mutual,auth=bearer \
    a2a,binding=grpc,version=0.3,history=1 a2a,backend=mcp a2a,reply=message
  run_arms 1 --mode blocking -- http mcp,http=2
}

test_scripts() { expect_scripts python; }

test_clients() {
  run_arms 24 --connection reuse,close -- http,client=sdk mcp,client=sdk a2a,client=sdk
  expect_counts
  run_arms 20 -- mcp,client=sdk,transport=stdio mcp,client=sdk,session=stateful,tls=mutual,auth=bearer \
    a2a,client=sdk,version=0.3,part=data a2a,client=sdk,binding=rest,part=file \
    a2a,client=sdk,binding=grpc,tls=mutual,auth=bearer
  expect_counts
}

# A job with one step has four changes of state, and A2A sends the result as a fifth message.
expect_counts() {
  expect report.json "the clients count requests, bodies, events and callbacks" '.cells | all(
    (if .protocol == "a2a" then 5 else 4 end) as $messages | .mode as $mode | .per_op |
    .round_trips >= 1 and .request_body_bytes > 0 and .response_body_bytes > 0
    and .events == (if $mode == "streaming" then $messages else 0 end)
    and .callbacks == (if $mode == "push" then $messages else 0 end))'
}

test_check() {
  local status=0
  "$BENCH" check {a2a,a2a\,profile=hardened,http,mcp,mcp\,tasks=extension},runtime=python \
    --format json >check.json 2>log || status=$?
  ((status == 3)) || fail "check exited $status: $(cat log)"
  expect check.json "only the known checks fail" \
    '[.checks[] | select(.verdict == "fails" or .verdict == "untested") | "\(.arm) \(.id)"] == [
      "a2a-python a2a-03", "a2a-python a2a-04", "a2a-python a2a-push-failure", "a2a-python a2a-restart",
      "a2a-hardened-python a2a-push-failure"]'
}

test_checkout() {
  local status=0 commit
  "$BENCH" run --arm mcp,runtime=python,sdk=2.99.0 --out unknown 2>log || status=$?
  ((status == 1)) && grep -q 'cannot install mcp 2.99.0' log || fail "an unknown version exited $status: $(cat log)"
  echo "ok: an unknown version is refused"

  mkdir -p sdk/src
  cp -R "$packages/mcp" sdk/src
  printf '[project]\nname = "mcp"\nversion = "2.99.0"\n' >sdk/pyproject.toml
  echo __pycache__ >sdk/.gitignore
  git -C sdk init --quiet
  git -C sdk add .
  git -C sdk -c user.name=test -c user.email=test@localhost commit --quiet --message "Import the SDK"
  commit=$(git -C sdk rev-parse HEAD)
  perl -0pi -e 's/(\n +)(return await self\._tool_manager\.call_tool\()/$1__import__("time").sleep(0.001)$1$2/' \
    sdk/src/mcp/server/mcpserver/server.py
  ! git -C sdk diff --quiet || fail "found no place for the slowdown in the MCP SDK"

  "$BENCH" run --arm mcp,runtime=python,name=committed,sdk=./sdk@HEAD --arm mcp,runtime=python,name=planted,sdk=./sdk \
    --mode blocking --connection reuse --rate 50 --duration 1s --rounds 6 --out planted --format json \
    >report.json 2>log || fail "the planted checkout: $(cat log)"
  expect report.json "the run names the commit, and the arm that has edits" \
    ".servers | all(.sdk_commit == \"$commit\" and (.sdk_dirty == true) == (.arm == \"planted\"))"
  [[ $(git -C sdk status --porcelain) == " M src/mcp/server/mcpserver/server.py" ]] || fail "the checkout changed"
  status=0
  "$BENCH" compare planted >verdict 2>&1 || status=$?
  ((status == 3)) || fail "a planted slowdown exited $status: $(cat verdict)"
  echo "ok: 1 ms planted in a checkout of the MCP SDK is caught"
}

test_study() {
  run_arms 20 -- mcp,sdk=2.0.0{,\,client=sdk,\,session=stateful,\,transport=stdio,\,tasks=extension}
  expect report.json "the servers run mcp 2.0.0" '.servers | all(.sdk_version == "2.0.0")'
  run_arms 20 -- a2a,sdk=1.1.2{,\,client=sdk,\,version=0.3,\,binding=rest,\,binding=grpc}
  expect report.json "the servers run a2a-sdk 1.1.2" '.servers | all(.sdk_version == "1.1.2")'
}

find_installation
for part; do
  declare -F "test_$part" >/dev/null || fail "there is no part $part"
  "test_$part"
done
