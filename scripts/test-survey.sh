#!/usr/bin/env bash
# Surveys three of MCP's reference servers from npm and one from PyPI. It checks the token
# counts against gpt-tokenizer, and runs the call that the report suggests.
#
# Needs Node.js 20, Python 3.11 and jq.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need node npm python3 jq
use_bench

cd "$work"
(python3 -m venv python && python/bin/pip install --quiet --disable-pip-version-check \
  --constraint "$root/runtimes/python/requirements.txt" --requirement "$root/scripts/survey/requirements.txt") &
npm_copy "$root/scripts/survey" "$work"
wait $! || fail "the Python server could not be installed"

began=$SECONDS
"$BENCH" survey mcp.json --rounds 3 --out run >survey.txt
cat survey.txt
echo "the survey took $((SECONDS - began)) s"
"$BENCH" report run --format json >report.json
expect_no_failures report.json
expect report.json "each server has its start, its memory and its tools" \
  '.survey | length == 4 and all(.error == null and .start_us.low > 0 and .memory_bytes > 1e7 and .tools > 0)'
expect report.json "server-everything has resources and prompts" \
  '.survey[] | select(.arm == "everything") | .resources > 0 and .prompts > 0'
expect report.json "server-everything has instructions, and the tools that it lists only to a real client" \
  '.survey[] | select(.arm == "everything") | .instruction_tokens > 0 and .deferred_tokens > .instruction_tokens and
    .context_tokens == .instruction_tokens + .list_tokens and any(.tool_tokens[]; .name == "get-roots-list")'
! grep -r server-filesystem run survey.txt || fail "an entry's argument was stored or printed"

counts=$(node count-tokens.js mcp.json)
expect report.json "the tokens are within 2% of gpt-tokenizer's: $counts" \
  "$counts as \$other | .survey | all(.list_tokens / \$other[.arm] | . > 0.98 and . < 1.02)"

suggested=$(grep -o 'bench run one-call .*' survey.txt)
eval "\"\$BENCH\" ${suggested#bench } --rounds 1 --duration 500ms --format json" >call.json
expect_no_failures call.json
