#!/usr/bin/env bash
# In the repository of a small FastMCP server, one commit drops an index and a later one leaks.
# bench bisect must find each, and bench profile must name both functions.
# With the argument "full", the history is longer and the commands get no flag that shortens them.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need git jq perl python3
use_bench
cd "$work"

# The user's Python is the one that bench has installed for its own FastMCP server.
"$BENCH" wire mcp,runtime=python,library=fastmcp >log 2>&1 || fail "$(cat log)"
cache=${XDG_CACHE_HOME:-$HOME/.cache}
[[ $OSTYPE != darwin* ]] || cache=$HOME/Library/Caches
installed=$(ls -dt "$cache"/wirecost/runtimes/python-*/env/lib/*/site-packages/fastmcp-4* | sed -n 1p)
PATH=${installed%/lib/*}/bin:$PATH

git init --quiet shop
cd shop
cat >server.py <<'PYTHON'
import sqlite3
import sys
import threading

from fastmcp import FastMCP

mcp = FastMCP("shop")
lock = threading.Lock()
db = sqlite3.connect(":memory:", check_same_thread=False)
db.execute("create table items (name text, price int)")
db.executemany("insert into items values (?, ?)", ((f"item {n}", n) for n in range(100_000)))
db.execute("create index by_name on items (name)")
audit: list[bytes] = []


def find_prices(name: str) -> list[int]:
    with lock:
        return [price for (price,) in db.execute("select price from items where name = ?", (name,)).fetchall()]


def note_query(q: str) -> None:
    audit.append(q[:64].encode().ljust(16_384))
    del audit[:-1]


@mcp.tool
def search(q: str) -> str:
    note_query(q)
    return f"prices: {find_prices(q)}"


mcp.run(transport="http", port=int(sys.argv[1]), log_level="warning", show_banner=False)
PYTHON
commit() {
  git add --all
  git -c user.name=test -c user.email=test@localhost commit --quiet --message "$1"
}
harmless() {
  for ((n = 0; n < $1; n++)); do
    echo "$RANDOM" >>NOTES
    commit "Write a note"
  done
}

between=1 calls=(--scenario=short --gate=p50 --threshold=50% --rounds=3 --warmup=50ms)
leaks=(--scenario=soak --gate=retained_bytes --rounds=3) sampling=(--rounds=3 --duration=1s --warmup=200ms)
if [[ ${1:-} == full ]]; then
  between=3 calls=() leaks=() sampling=()
fi
commit "Open the shop"
git tag v1.2
harmless $((between - 1))
perl -ni -e 'print unless /create index/' server.py
commit "Start sooner"
slow=$(git rev-parse HEAD)
harmless "$between"
perl -ni -e 'print unless /del audit/' server.py
commit "Keep an audit trail"
leaky=$(git rev-parse HEAD)
harmless $((between - 1))

keys='command=[python,server.py,"{{port}}"],call=search,input={q: "{{text}}"}'
# bench OUT ARGUMENT... leaves the result in ../OUT.json.
bench() {
  local began=$SECONDS
  "$BENCH" "${@:2}" --out "../$1" --format json >"../$1.json" 2>../log || fail "$(cat ../log "../$1.json")"
  echo "bench $2 took $((SECONDS - began)) s"
}
bench slow bisect "mcp,source=.,$keys" --good v1.2 "${calls[@]}"
expect ../slow.json "the commit that dropped the index is found" ".first_bad == \"$slow\""
bench leaky bisect "mcp,source=.,$keys" --good "$slow" "${leaks[@]}"
expect ../leaky.json "the commit that leaks is found" ".first_bad == \"$leaky\""

bench profile profile "mcp,source=.@v1.2,$keys" mcp,source=. "${sampling[@]}"
jq '{cpu: .functions[:3], retained: .retained.functions[:3]}' ../profile.json >../top.json
expect ../top.json "the function that scans comes first" \
  '.cpu[0] | .name == "server.py:find_prices" and .layer == "server"'
expect ../top.json "the function that leaks comes first, with its 16 KiB" \
  '.retained[0] | .name == "server.py:note_query" and .changed and (.after_bytes | . > 15000 and . < 18000)'
[[ -z $(git status --porcelain --ignored) ]] || fail "the repository changed: $(git status --short --ignored)"
