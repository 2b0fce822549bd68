#!/usr/bin/env bash
# Builds the MCP server against each supported version of its SDK and takes it
# through all four modes. Downloads those versions. Arguments replace the list.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bench=${BENCH:-$work/bench}
[[ -n ${BENCH:-} ]] || go build -C "$root" -o "$bench" ./cmd/bench
bench=$(realpath "$(command -v "$bench")")
(($#)) || set -- v1.2.0 v1.4.1 v1.6.1 v1.7.0 v1.8.0 v1.9.1

cd "$work" # an empty folder: bench must build from the source that it carries
cat >plan.yaml <<'PLAN'
rounds: 1
duration: 200ms
warmup: 0s
control: false
scenarios:
  - {name: tiny, mode: [blocking, polling, streaming, push], rate: 20, concurrency: 16, work: 10ms, poll: 10ms}
PLAN

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

for version in "$@"; do
  "$bench" run plan.yaml --out "run-$version" --format json >report.json 2>log \
    --arm "mcp,sdk=$version" --arm "mcp,sdk=$version,session=stateful" --arm "mcp,sdk=$version,transport=stdio" ||
    fail "$version: $(cat log report.json)"
  cells=$(grep -Eo '"ok": ?4\b' report.json | wc -l)
  ((cells == 12)) || fail "$version: $cells of 12 cells did all their work"
  grep -Eq "go-sdk\": ?\"$version\"" "run-$version/run.json" || fail "$version: the run names another version"
  echo "ok $version"
done

status=0
"$bench" run plan.yaml --out unknown --arm mcp,sdk=v1.99.0 2>log || status=$?
((status == 1)) && grep -q 'against v1.99.0' log || fail "an unknown version exited $status: $(cat log)"
echo "ok an unknown version is refused"
