#!/usr/bin/env bash
# Plants a busy function in a copy of the MCP SDK, which bench profile must put first.
# The arguments are runtimes; the default is go, python and node.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need go jq perl
use_bench
(($#)) || set -- go python node
cd "$work"

# Each plant function leaves the copy in a folder named after its runtime.
plant_go() {
  cp -R "$(go list -C "$root" -m -f '{{.Dir}}' github.com/modelcontextprotocol/go-sdk)" go
  chmod -R u+w go
  perl -pi -e 's/^(func \(s \*Server\) callTool\(.*\{)$/$1 planted();/' go/mcp/server.go
  cat >>go/mcp/server.go <<'GO'

//go:noinline
func planted() (sum int) {
	for i := range 500_000 {
		sum = sum*31 + i
	}
	return sum
}
GO
}

plant_python() {
  need python3
  python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --target packages \
    "$(grep -o '^mcp==[^ ]*' "$root/runtimes/python/requirements.txt")"
  mkdir -p python/src
  mv packages/mcp python/src
  printf '[project]\nname = "mcp"\nversion = "2.99.0"\n' >python/pyproject.toml
  local file=python/src/mcp/server/mcpserver/server.py
  perl -0pi -e 's/(\n +)(return await self\._tool_manager\.call_tool\()/$1planted()$1$2/' $file
  printf '\n\ndef planted():\n    for i in range(100_000):\n        i * i\n' >>$file
}

plant_node() {
  need npm
  local name=@modelcontextprotocol/server
  tar -xzf "$(npm pack --silent "$name@$(jq -r ".dependencies[\"$name\"]" "$root/runtimes/node/package.json")")"
  mv package node
  perl -pi -e 's/^(\tasync function serveModern\(.*\{)$/$1 planted();/' node/dist/index.mjs
  printf '\nfunction planted() { for (let i = 0; i < 1e6; i++) planted.sum = (planted.sum * 31 + i) | 0; }\n' \
    >>node/dist/index.mjs
}

for runtime; do
  "plant_$runtime"
  # A cost of this size shows without the seconds that Node takes to settle.
  "$BENCH" profile mcp "mcp,name=planted,sdk=./$runtime" --runtime "$runtime" --rounds 4 --duration 500ms \
    --warmup 0s --out "out-$runtime" --format json >profile.json 2>log || fail "$runtime: $(cat log)"
  jq '.functions |= .[:5] | .allocations |= .total' profile.json >top.json
  expect top.json "$runtime: the planted function comes first, in the SDK's layer" \
    '.functions[0] | (.name | endswith("planted")) and .layer == "SDK" and .before_us == 0 and .after_samples > 20'
  expect top.json "$runtime: allocations are there unless the runtime is Python" \
    "(.allocations.after_bytes > 1000) == (\"$runtime\" != \"python\")"
  go tool pprof -top "out-$runtime"/2-*.cpu.pprof >top.txt 2>log || fail "go tool pprof: $(cat log)"
  grep -q planted top.txt || fail "$runtime: go tool pprof does not show the planted function"
done

[[ " $* " == *" node "* ]] || exit 0
# A user's own server in Node, behind a launcher. Both functions are small enough for V8 to inline.
cat >server.js <<'JS'
const kept = [];
const remember = (n) => kept.push(new Array(500).fill(n));
const spin = (n) => { for (let i = 0; i < 3e5; i++) n = (n * 31 + i) | 0; return n; };
require('node:http').createServer((request, response) => request.once('data', (body) => {
  response.setHeader('Content-Type', 'application/json');
  response.end(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(body).id, result: spin(remember(1)) }));
})).listen(process.argv[2], '127.0.0.1');
JS
echo '{"scripts": {"start": "node server.js"}}' >package.json
"$BENCH" profile 'http,command=[npm,start,"{{port}}"],call=any,input={}' --rounds 3 --duration 500ms --warmup 100ms \
  --out own --format json >profile.json 2>log || fail "a command in Node: $(cat log)"
jq '{cpu: .functions[:3], retained: .retained.functions[:3]}' profile.json >top.json
expect top.json "a command in Node: the busy function and the leaking one come first" \
  '.cpu[0].name == "server.js:spin" and
    (.retained[0] | .name == "server.js:remember" and .after_bytes > 3500 and .after_bytes < 4700)'
