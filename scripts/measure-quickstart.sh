#!/usr/bin/env bash
# Sets the plain built-in arms beside the servers in examples/quickstart, which are written from each SDK's quick
# start and share no code with them. Each pair must be within 10% in time and 1% in bytes.
# Usage: measure-quickstart.sh [ROUNDS [RUNTIME...]]. With one round, only the bytes are judged.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
rounds=${1:-6}
runtimes=("${@:2}")
((${#runtimes[@]})) || runtimes=(go python node rust)
examples=$root/examples/quickstart

# prepare_RUNTIME leaves the start of each server's command in $mcp and $a2a, as the items of a YAML list.
prepare_go() {
  (cd "$root" && go build -o "$work/go/" ./examples/quickstart/go/...)
  mcp="'$work/go/mcp'" a2a="'$work/go/a2a'"
}

prepare_python() {
  python3 -m venv "$work/env"
  "$work/env/bin/pip" install --quiet --disable-pip-version-check -r "$root/runtimes/python/requirements.txt"
  mcp="'$work/env/bin/python', '$examples/python/mcp_server.py'"
  a2a="'$work/env/bin/python', '$examples/python/a2a_server.py'"
}

prepare_node() {
  npm_copy "$root/runtimes/node" "$work/node"
  cp -r "$examples/node" "$work/node/quickstart"
  # The built-in servers, the baseline too, never close an idle connection, and so lack "Keep-Alive: timeout=5".
  header=23
  mcp="node, '$work/node/quickstart/mcp.js'" a2a="node, '$work/node/quickstart/a2a.js'"
}

prepare_rust() {
  cargo_copy "$work/rust"
  (cd "$work/rust" && cargo build --quiet --release --locked --examples)
  mcp="'$work/rust/target/release/examples/mcp'" a2a="'$work/rust/target/release/examples/a2a'"
}

missed=0
for runtime in "${runtimes[@]}"; do
  header=0
  "prepare_$runtime"
  cat >"$work/plan.yaml" <<EOF
rounds: $rounds
control: false
arms:
  - {protocol: mcp, name: mcp, runtime: $runtime}
  - {protocol: mcp, name: mcp-quickstart, command: [$mcp, "{{port}}"], path: /mcp, baseline: mcp}
  - {protocol: a2a, name: a2a, runtime: $runtime}
  - {protocol: a2a, name: a2a-quickstart, command: [$a2a, "{{port}}"], baseline: a2a}
scenarios: {rate: serial, duration: 1s}
EOF
  report=$work/$runtime.json
  "$BENCH" run "$work/plan.yaml" --out "$work/run-$runtime" --format json >"$report" 2>"$work/log" ||
    fail "$runtime: $(cat "$work/log")"
  verdicts=$(jq -r --arg runtime "$runtime" --argjson rounds "$rounds" --argjson header "$header" '
    def near($share): . - 1 | fabs <= $share;
    def short: if . then . * 1000 | round / 1000 else "?" end;
    .cells as $cells | .cells[] | select(.arm | endswith("-quickstart")) | . as $own |
    ($cells[] | select(.arm == $own.baseline).metrics.bytes + $header) as $bytes |
    (if (.metrics.bytes / $bytes | near(0.01)) and ($rounds == 1 or (.ratio.p50 | near(0.1)))
      then "ok" else "MISSED" end) +
    ": \(.protocol) in \($runtime) takes \(.ratio.p50 | short) (\(.ratio.low | short) to \(.ratio.high | short))" +
    " of the time of the built-in arm, and \(.metrics.bytes | round) bytes against \($bytes | round)"' "$report")
  echo "$verdicts"
  [[ $(grep -c '^ok' <<<"$verdicts") == 2 ]] || missed=1
done
((missed == 0)) || fail "a built-in server is not as its quick start"
