#!/usr/bin/env bash
# Sets the driver's CPU per request beside vegeta's, against one bare server,
# and tries 10,000 operations a second. Run it on a quiet machine.
# Usage: measure-driver.sh [PAIRS]; a pair takes 11 s.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
vegeta=${VEGETA:-$work/vegeta}
[[ -x $vegeta ]] || GOBIN=$work go install github.com/tsenart/vegeta/v12@v12.13.0
cd "$work"

"$BENCH" serve http >address &
await "the server" test -s address
url=$(<address)
printf '%s' '{"jsonrpc":"2.0","id":1,"method":"work","params":{"text":"hello-world"}}' >body
echo "POST $url" >targets
echo '{rounds: 1, duration: 5s, warmup: 0s, control: false, scenarios: [{rate: max, concurrency: 16}]}' >plan.yaml

# cpu OUTPUT COMMAND... prints the user and system seconds of a whole process.
cpu() {
  local output=$1 TIMEFORMAT='%U + %S'
  shift
  { time "$@" >"$output" 2>stderr; } 2>&1
}

for ((pair = 1; pair <= ${1:-5}; pair++)); do
  ours=$(cpu ours.json "$BENCH" run plan.yaml --arm "http,url=$url" --out "run$pair" --format json)
  theirs=$(cpu theirs.bin "$vegeta" attack -targets targets -body body -header 'Content-Type: application/json' \
    -rate 0 -workers 16 -max-workers 16 -duration 5s)
  "$vegeta" report -type json theirs.bin >theirs.json
  jq -rn --slurpfile a ours.json --slurpfile b theirs.json "
    (($ours) * 1e6 / \$a[0].cells[0].ok) as \$ours | ((${theirs}) * 1e6 / \$b[0].requests) as \$theirs |
    \"CPU per request: bench \(\$ours * 10 | round / 10) µs, vegeta \(\$theirs * 10 | round / 10) µs, ratio \(\$ours / \$theirs * 100 | round / 100)\""
done

"$BENCH" run plan.yaml --arm http --rate 10000 --concurrency 64 --rounds 3 --duration 3s --warmup 500ms --out paced --format json 2>/dev/null |
  jq -r '.cells[0] | "10,000 a second: \(.ok) of \(.offered) ok, \(.shed) shed, \(.achieved_rate | round) achieved, send_lag p50 \(.send_lag_us.p50 | round) µs"'
