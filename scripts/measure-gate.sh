#!/usr/bin/env bash
# Runs bench gate, with no flag, where the right verdict is known, and prints each exit code, time and cause.
# Usage: measure-gate.sh [CASE...]. A case is a name from the table below, or the start of some: fault, planted,
# shipped or same. The default is all, which takes about two hours. It fails if a verdict is wrong.
#   RUNS=N    repeats each "same" case N times (default 10 in Go, 5 elsewhere)
#   ALONE=1   measures only the scenario that should fail, as CI does
#   FAULTY=…  is a command to use in place of scripts/faulty, with the same two arguments
#   KEEP=DIR  keeps the runs in that absolute folder
set -euo pipefail
source "$(dirname "$0")/lib.sh"
source "$(dirname "$0")/planted.sh"
need go git jq
use_bench
(($# > 0)) || set -- ""

# Each line has a case, the scenario and the metrics of which one must be worse, and the old and the new arm.
cases='
fault-grows           short    memory            faulty:healthy  faulty:grows
fault-blocks          burst    p50               faulty:healthy  faulty:blocks
fault-computes        short    cpu               faulty:healthy  faulty:computes
fault-copies          huge     p50|cpu           faulty:healthy  faulty:copies
fault-starts-late     start    start             faulty:healthy  faulty:starts-late
fault-spins           idle     idle_cpu          faulty:healthy  faulty:spins
fault-leaks-memory    soak     retained_bytes    faulty:healthy  faulty:leaks-memory
fault-leaks-processes soak     retained_handles  faulty:healthy  faulty:leaks-processes
planted-client        short    p50               mcp,sdk=.@main  mcp,sdk=.
planted-progress      progress p50|first_event   mcp,sdk=.@main  mcp,sdk=.
planted-large         large    p50               mcp,sdk=.@main  mcp,sdk=.
shipped-python-3565   catalog  p50|cpu           mcp,runtime=python,sdk=2.4.1   mcp,runtime=python,sdk=2.0.0
shipped-node-2838     catalog  p50|cpu           mcp,runtime=node,sdk=2.6.0     mcp,runtime=node,sdk=2.0.0
shipped-node-2536     huge     p50|cpu           mcp,runtime=node,sdk=2.6.0     mcp,runtime=node,sdk=2.0.0
shipped-go-1136       soak     retained_bytes    mcp,sdk=v1.9.1                 mcp,sdk=v1.7.0
shipped-python-3220   start    start             mcp,runtime=python,sdk=1.28.1  mcp,runtime=python,sdk=2.0.0
shipped-python-1646   burst    p50               mcp,runtime=python,sdk=2.0.0   mcp,runtime=python,sdk=1.28.1
shipped-fastmcp-2638  idle     idle_cpu|memory   fastmcp:2.13.3  fastmcp:2.14.4
same-go-mcp           -        -                 mcp             mcp
same-go-a2a           -        -                 a2a             a2a
same-python           -        -                 mcp,runtime=python  mcp,runtime=python
same-node             -        -                 mcp,runtime=node    mcp,runtime=node
same-faulty           -        -                 faulty:healthy  faulty:healthy
'

# arm SPEC writes out the table's two abbreviations.
arm() {
  case $1 in
  fastmcp:*) echo "mcp,runtime=python,library=fastmcp,sdk=${1#*:}" ;;
  faulty:*)
    [[ -n ${FAULTY:-} || -x $work/faulty ]] || go build -C "$root" -o "$work/faulty" ./scripts/faulty
    local command=${FAULTY:-$work/faulty}
    echo "mcp,command=[${command// /,},${1#*:},\"{{port}}\"],call=echo,input={text: \"{{text}}\"}"
    ;;
  *) echo "$1" ;;
  esac
}

# gate NAME SCENARIO METRICS OLD NEW prints how one gate ended, after "ok", "undecided" or "WRONG".
gate() {
  local status=0 began=$SECONDS flags=() outcome=WRONG verdict=$work/verdict.json
  [[ -z ${ALONE:-} || $2 == - ]] || flags=(--scenario "$2")
  "$BENCH" gate --arm "$(arm "$4"),name=old" --arm "$(arm "$5"),name=new" ${flags[@]+"${flags[@]}"} \
    --out "${KEEP:-$work}/$1" --format json >"$verdict" 2>"$work/log" </dev/null || status=$?
  [[ -s $verdict ]] || fail "$1: $(cat "$work/log")"
  local causes
  causes=$(jq -r '.verdict as $verdict | .cells[] | . as $cell | .metrics[] |
    select(.decides and .verdict == $verdict and ($verdict == "worse" or $verdict == "undecided")) |
    "  \($cell.condition) \($cell.call // ""), \($cell.arm): \(.metric) from \(.before) to \(.after)"' "$verdict")
  case $2:$status in
  -:0) outcome=ok ;;
  -:4) outcome=undecided ;;
  -:*) ;;
  *:3) ! grep -Eq "^  $2.*: ($3) from" <<<"$causes" || outcome=ok ;;
  esac
  echo "$outcome: $1, exit $status in $((SECONDS - began)) s${causes:+$'\n'}$causes"
}

while read -r name scenario metrics old new; do
  wanted=
  for start; do [[ -z $name || $name != "$start" && $name != "$start"-* && -n $start ]] || wanted=1; done
  [[ -n $wanted ]] || continue
  case $name in
  planted-*)
    sdk_checkout "$work/$name.git"
    (cd "$work/$name.git" && plant_slowdown "${name#*-}" && gate "$name" "$scenario" "$metrics" "$old" "$new")
    ;;
  same-*)
    [[ $name == same-go* ]] && runs=10 || runs=5
    for ((run = 1; run <= ${RUNS:-$runs}; run++)); do gate "$name-$run" - - "$old" "$new"; done
    ;;
  *) gate "$name" "$scenario" "$metrics" "$old" "$new" ;;
  esac
done <<<"$cases" | tee "$work/outcomes"
[[ -s $work/outcomes ]] || fail "no case is named $*"
! grep -q '^WRONG' "$work/outcomes" || fail "a verdict was wrong"
