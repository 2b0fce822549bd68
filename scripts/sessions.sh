# A test that each runtime's script shares. Source it after lib.sh and use_bench.
# shellcheck shell=bash

# expect_scripts RUNTIME runs scripts on that runtime's servers, and holds them against the ones in Go.
expect_scripts() {
  cat >scripts.yaml <<PLAN
rounds: 1
duration: 200ms
warmup: 0s
control: false
arms:
  - {protocol: mcp, tools: 5, name: go-5}
  - {protocol: mcp, tools: 40, name: go-40}
  - {protocol: mcp, tools: 5, runtime: $1, name: other-5}
  - {protocol: mcp, tools: 40, runtime: $1, name: other-40}
  - {protocol: mcp, tools: 1, runtime: $1, session: stateful}
  - {protocol: a2a, runtime: $1}
scenarios:
  - name: everything
    rate: 5
    script:
      - connect
      - list
      - {read: "file:///notes.md", expect: Planning notes}
      - {prompt: summarise, input: {style: short}, expect: a short style}
      - close
  - {name: turns, rate: 5, script: [connect, {call: work, repeat: 3}, close]}
PLAN
  rm -rf run
  "$BENCH" run scripts.yaml --out run --format json >report.json 2>log || fail "scripts: $(cat log)"
  expect_no_failures report.json
  expect report.json "only the agent is skipped, where it would have to list" '.cells | length == 11'
  # A list of this length is sampled, and each SDK has its own order, so the estimates differ slightly.
  # shellcheck disable=SC2016
  expect report.json "35 more tools take the same tokens in Go and in $1" \
    '[.cells[] | {key: .arm, value: (.calls[] | select(.name == "list").per_op.tokens)}] | from_entries
     | (.["go-40"] - .["go-5"]) as $go | $go > 3000 and (.["other-40"] - .["other-5"] - $go | fabs) < $go / 100'
}
