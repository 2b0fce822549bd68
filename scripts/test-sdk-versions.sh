#!/usr/bin/env bash
# Plants a slowdown in the server and the client of a copy of a2a-go, which bench must catch.
# Released versions are tested by runtimes/contract.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need go jq
use_bench
a2a_source=$(go list -C "$root" -m -f '{{.Dir}}' github.com/a2aproject/a2a-go/v2)

cd "$work" # an empty folder: bench must build from the source that it carries
cat >plan.yaml <<'PLAN'
rounds: 1
duration: 200ms
warmup: 0s
control: false
scenarios:
  - {name: tiny, rate: 20, concurrency: 16, work: 10ms}
PLAN

status=0
"$BENCH" run plan.yaml --out unknown --arm mcp,sdk=v1.99.0 2>log || status=$?
((status == 1)) && grep -q 'cannot install .* v1.99.0' log || fail "an unknown version exited $status: $(cat log)"
echo "ok: an unknown version is refused"

"$BENCH" releases mcp --last 2 --scenario short --rounds 3 --max-time 1s --out releases >/dev/null 2>log ||
  fail "bench releases: $(cat log)"
"$BENCH" report releases --format json >releases.json
expect releases.json "the two newest releases are listed and measured, and the second is judged" \
  '.releases | length == 2 and all(.error == null) and (map(.metrics[0].verdict != null) == [false, true])'

cp -R "$a2a_source" a2a-go
chmod -R u+w a2a-go
cat >a2a-go/a2asrv/planted.go <<'GO'
package a2asrv

import "time"

func planted() { time.Sleep(3 * time.Millisecond) }
GO
perl -pi -e 's/^(func \(\w+ \*defaultRequestHandler\) SendMessage\(.*\{)$/$1 planted();/' a2a-go/a2asrv/handler.go
grep -q 'planted()' a2a-go/a2asrv/handler.go || fail "found no place for the slowdown in a2a-go"
"$BENCH" run --arm a2a,name=released --arm a2a,name=planted,sdk=./a2a-go --mode blocking --connection reuse \
  --rate 40 --duration 500ms --rounds 10 --out planted >/dev/null 2>log || fail "the planted copy: $(cat log)"
status=0
"$BENCH" compare planted >verdict 2>&1 || status=$?
((status == 3)) || fail "a planted slowdown exited $status: $(cat verdict)"
echo "ok: a slowdown planted in a copy of a2a-go is caught"

sed 's/a2asrv/a2aclient/; s/3 \*/100 */' a2a-go/a2asrv/planted.go >a2a-go/a2aclient/planted.go
perl -pi -e 's/^(func \(\w+ \*Client\) SendMessage\(.*\{)$/$1 planted();/' a2a-go/a2aclient/client.go
"$BENCH" run plan.yaml --mode blocking --out client --format json >report.json 2>log \
  --arm a2a,sdk=./a2a-go --arm a2a,sdk=./a2a-go,client=sdk || fail "the planted client: $(cat log)"
expect report.json "the official client is built from the arm's sdk" \
  '.cells[1].latency_us.p50 >= 110000 and .cells[1].latency_us.p50 > .cells[0].latency_us.p50 + 50000'
