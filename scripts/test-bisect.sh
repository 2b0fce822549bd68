#!/usr/bin/env bash
# Plants a slowdown among 16 commits in a git copy of go-sdk, two of which do not
# build. bench bisect must find it, and leave the checkout as it was, also after an interrupt.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need go git jq perl
use_bench
cd "$work"

cp -R "$(go list -C "$root" -m -f '{{.Dir}}' github.com/modelcontextprotocol/go-sdk)" sdk
chmod -R u+w sdk
commit() {
  git -C sdk add .
  git -C sdk -c user.name=test -c user.email=test@localhost commit --quiet --message "$1"
}
git -C sdk init --quiet
commit "Import the SDK"
git -C sdk tag start
for number in {1..16}; do
  echo "$number" >sdk/number
  # The search tries these two first.
  if ((number == 7 || number == 8)); then echo "not Go" >sdk/mcp/broken.go; else rm -f sdk/mcp/broken.go; fi
  if ((number == 11)); then
    printf 'package mcp\n\nimport "time"\n\nfunc planted() { time.Sleep(30 * time.Millisecond) }\n' >sdk/mcp/planted.go
    perl -pi -e 's/^(func \(s \*Server\) callTool\(.*\{)$/$1 if len(req.Params.Arguments) > 999 { planted() };/' \
      sdk/mcp/server.go
  fi
  commit "Change $number"
done
planted=$(git -C sdk rev-parse HEAD~5)
echo "work in progress" >>sdk/README.md
state() { (cd sdk && find . -type f -exec cksum {} + | sort); }
before=$(state)

cat >plan.yaml <<'PLAN'
rounds: 4
control: false
scenarios:
  - {name: call, payload: [11B, 2KiB], rate: 50, work: 10ms, duration: 200ms, warmup: 0s}
PLAN
"$BENCH" bisect mcp,sdk=./sdk plan.yaml --good start --bad HEAD --gate p50 --threshold 50% --max-time 30s \
  --out found --format json >result.json 2>log || fail "$(cat log result.json)"
expect result.json "the planted commit is found" ".first_bad == \"$planted\" and .candidates == [\"$planted\"]"
expect result.json "commits that do not build are skipped" \
  '[.tried[] | select(.verdict == "skipped")] | length == 2 and all(.reason | contains("broken.go"))'
"$BENCH" report "$(jq -r '.tried[-1].run' result.json)" --format json >last.json
expect last.json "only the cells that were worse are measured again" '.cells | length == 2'

"$BENCH" bisect mcp,sdk=./sdk plan.yaml --good "$planted~2" --bad "$planted" --gate p50 --threshold 50% \
  --max-time 30s --out last --format json >result.json 2>log || fail "$(cat log result.json)"
expect result.json "the bad end is named only if it is worse twice" \
  '.first_bad == .bad and ([.tried[] | select(.verdict == "bad")] | length == 2)'

# An interrupt after the first verdict leaves every commit a candidate, or nearly so.
"$BENCH" bisect mcp,sdk=./sdk plan.yaml --good start --gate p50 --threshold 50% --max-time 30s --out stopped \
  --format json >result.json 2>stopped.log &
await "the first verdict" grep -q ' is bad$' stopped.log
kill -INT $!
status=0
wait $! || status=$?
((status == 130)) || fail "an interrupt exited $status: $(cat stopped.log)"
expect result.json "an interrupted search names its candidates" \
  ".interrupted and .first_bad == null and (.candidates | index(\"$planted\") != null)"
[[ $(state) == "$before" ]] || fail "the checkout changed"
echo "ok: the checkout is as it was"
