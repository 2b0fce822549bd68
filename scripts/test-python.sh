#!/usr/bin/env bash
# Tests what runtimes/contract leaves out for Python. Arguments pick parts; the default is all.
#
#   lint      ruff and mypy
#   check     the verdicts that docs/check.md gives
#   checkout  a slowdown planted in a git checkout of the MCP SDK, and an unknown version
#
# The packages are downloaded into bench's usual cache, unless they are there already.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need python3 git jq
use_bench
(($#)) || set -- lint check checkout

cd "$work" # This folder is empty, so bench must use the source that it carries.

# Leaves the interpreter of the pinned installation in $python. A failed install would show here first.
find_installation() {
  PIP_TARGET=$work/elsewhere PIP_PREFIX=$work/elsewhere "$BENCH" wire http,runtime=python >log 2>&1 ||
    fail "the installation: $(cat log)"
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

find_installation
for part; do
  declare -F "test_$part" >/dev/null || fail "there is no part $part"
  "test_$part"
done
