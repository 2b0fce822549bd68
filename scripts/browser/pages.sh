# Makes a page of every kind and state, for scripts/test-browser.sh. The runs are tiny, since only the pages count.
# shellcheck shell=bash

markup='<img src=x onerror=alert(1)>'
formula='=1+1|</svg><script>x</script>'

# page NAME WORDS ARGUMENT... keeps the HTML of a command, and wants those words in it, so that it shows its state.
# A busy machine may shed operations or leave a comparison open, so any verdict will do.
page() {
  local code=0
  "$BENCH" "${@:3}" --format html >"$pages/$1.html" 2>"$1.log" || code=$?
  [[ $code == [034] ]] || fail "bench ${*:3} ended with $code: $(cat "$1.log")"
  grep -qiE "$2" "$pages/$1.html" || fail "the page $1 does not say $2"
}

pages_with_markup() {
  cat >markup.yaml <<PLAN
name: browser
rounds: 3
duration: 200ms
warmup: 50ms
arms:
  - {protocol: http}
  - {protocol: mcp, name: '$markup'}
  - {protocol: a2a, name: '$formula'}
scenarios:
  - {name: short, rate: 50}
  - {name: long, mode: [polling, streaming], rate: 20, work: 50ms, poll: 20ms}
PLAN
  page markup-run 'result lag' run markup.yaml --out runs/old
  page markup-run 'result lag' run markup.yaml --out runs/new
  page markup-regression 'class="bad"' compare runs/new --gate bytes,p50
  page markup-two-runs 'runs/new cost more than runs/old' compare runs/old runs/new
  page markup-history '<figure' history runs

  cp -R runs/new part
  rm part/*/r003-*
  page incomplete 'incomplete|not complete|stopped' report part
  page undecided 'Undecided in 6 of 6' compare part --gate bytes --threshold 1000%
}

pages_of_loads() {
  cat >failures.yaml <<'PLAN'
rounds: 3
duration: 300ms
warmup: 0s
max_wait: 10ms
arms: [http, mcp, "a2a,name=overloaded,handicap=30ms"]
scenarios: [{name: short, rate: 100, concurrency: 1}]
PLAN
  page failures '>overloaded !</text>' run failures.yaml --out failures
  grep -q 'id="warnings"' "$pages/failures.html" || fail "the page failures has no warnings"

  cat >traffic.yaml <<'PLAN'
rounds: 3
duration: 150ms
warmup: 0s
arms: [http, mcp, a2a]
scenarios:
  - {name: talk, rate: 40, script: [connect, {repeat: 3}, close]}
  - {name: blend, rate: 60, sessions: 3, mix: [{weight: 3}, {name: slow, input: {text: hello, work_ms: 5}}]}
PLAN
  page script-and-mix 'Steps of' run traffic.yaml --out traffic
  page profile 'by layer' profile http mcp --rounds 3 --duration 300ms --warmup 0s --rate 500 --out profile
}

pages_of_grids() {
  local brief=(--rounds 3 --duration 100ms --warmup 0s)
  page payloads 'per payload byte' run payloads "${brief[@]}" --rate 40 --payload 11B,1KiB,64KiB --out payloads
  page ladder 'From quick start to tuned' run anatomy "${brief[@]}" --out ladder
  page many-arms 'class="wide' run variants --rounds 1 --duration 200ms --warmup 0s --mode streaming --out variants
}

pages_of_other_commands() {
  page runtimes 'adds less time' report "$root/results/sdks"
  page study 'Beside the published study' report "$root/results/study"
  jq -n --arg bench "$BENCH" '{mcpServers: {
    tools: {command: $bench, args: ["serve", "mcp,transport=stdio"]},
    "a-server-with-a-long-name": {command: $bench, args: ["serve", "mcp,transport=stdio,tasks=extension"]},
    broken: {command: "false"}}}' >mcp.json
  page survey 'cold start' survey mcp.json --rounds 3 --out survey
  page capacity '<figure' capacity --rounds 1 --duration 200ms --warmup 0s --rate 200 --max-rate 400 --out capacity
  page calibration '<figure' calibrate --rounds 3 --duration 200ms --out calibration
  page check 'class="alert"' check
  page passing-gate 'No regression' gate --arm mcp --arm mcp --scenario short,large --gate bytes --rounds 3 --out gate
}
