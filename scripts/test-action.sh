#!/usr/bin/env bash
# Runs the last step of action.yml as a runner would, with the inputs that it declares.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
use_bench
cd "$work"
mkdir runner && ln -s "$BENCH" runner/bench
export GITHUB_ACTION_PATH=$root RUNNER_TEMP=$work/runner GITHUB_STEP_SUMMARY=$work/summary GITHUB_OUTPUT=$work/output
step=$(sed -n 's/^ *run: //p' "$root/action.yml" | tail -1)
printf '%s\n' 'rounds: 3' 'control: false' 'duration: 100ms' 'warmup: 20ms' 'scenarios: [{rate: 300}]' >'my plan.yaml'

# action CODE NAME=VALUE... runs the step, and wants that exit code.
action() {
  local want=$1 status=0 name inputs=()
  shift
  for name in $(sed -n 's/^ *\(INPUT_[A-Z_]*\):.*/\1/p' "$root/action.yml"); do
    inputs+=("$name=")
  done
  rm -rf out summary output
  env "${inputs[@]}" INPUT_UNDECIDED=fail INPUT_PROFILE=never INPUT_OUT=out 'INPUT_PLAN=my plan.yaml' \
    INPUT_METRICS=bytes INPUT_OLD=http "$@" bash -c "$step" >log 2>&1 || status=$?
  ((status == want)) || fail "exit $status with $*: $(cat log)"
}

action 0 'INPUT_NEW=http,name=$(touch made); touch made' 'INPUT_THRESHOLD=7% p99=20%' INPUT_PROFILE=worse
grep -q '^No regression' summary && grep -q 'more than 7% (p99: 20%)' summary && grep -qx verdict=pass output &&
  [[ ! -e made && ! -e out/profile ]] || fail "a pass: $(cat summary)"
echo "ok: a pass is in the summary, and inputs stay text"

action 3 INPUT_NEW=mcp INPUT_PROFILE=worse
grep -q '^Regression\|\*\*Regression' summary && grep -q 'go-sdk' summary &&
  grep -q 'What changed in the server' summary && grep -q '300 a second' out/profile/report.html &&
  grep -qx verdict=worse output || fail "a regression: $(cat summary)"
echo "ok: a regression fails, and the summary has the functions that grew"

action 4 INPUT_NEW=http INPUT_MAX_TIME=1ms
action 0 INPUT_NEW=http INPUT_MAX_TIME=1ms INPUT_UNDECIDED=pass
action 2 INPUT_NEW=nonsense INPUT_UNDECIDED=pass
echo "ok: undecided fails unless it may pass, and a bad arm always fails"
