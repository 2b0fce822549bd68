# What the scripts share. Sourcing it sets $root, the checkout, and $work, a
# folder that is removed at exit, when the script's background jobs are ended too.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

# need PROGRAM...
need() {
  local program
  for program; do
    command -v "$program" >/dev/null || fail "$program was not found: install it, or put it on PATH"
  done
}

# Leaves an absolute path in $BENCH, and builds the program if that was not set.
use_bench() {
  if [[ -z ${BENCH:-} ]]; then
    BENCH=$work/bench
    (cd "$root" && go build -o "$BENCH" ./cmd/bench)
  fi
  need "$BENCH"
  BENCH=$(command -v "$BENCH")
  [[ $BENCH == /* ]] || BENCH=$PWD/$BENCH
  export BENCH
}

# npm_copy FROM TO copies a package and installs what its lock file names.
npm_copy() {
  mkdir -p "$2"
  tar -C "$1" --exclude node_modules -cf - . | tar -C "$2" -xf -
  (cd "$2" && npm ci --loglevel error --ignore-scripts --no-audit --no-fund >/dev/null)
}

# Puts the gateways of examples/gateway/plan.yaml on PATH, in the versions that it names. They are installed in the
# folder $GATEWAYS, if that is set, and then only once.
use_gateways() {
  local dir=${GATEWAYS:-$work/gateways-installed} package installs=()
  PATH=$dir/mcp-proxy/bin:$dir/fastmcp/bin:$dir/node_modules/.bin:$PATH:/usr/sbin
  need nginx npm python3
  [[ ! -e $dir/done ]] || return 0
  # Their versions of the MCP SDK rule out one environment for both.
  for package in $(grep -Eo '[a-z-]+==[0-9.]+' "$root/examples/gateway/plan.yaml"); do
    (python3 -m venv "$dir/${package%==*}" && "$dir/${package%==*}/bin/pip" install -q --disable-pip-version-check "$package") &
    installs+=($!)
  done
  npm install --prefix "$dir" --loglevel error --ignore-scripts --no-audit --no-fund \
    "$(grep -Eo 'supergateway@[0-9.]+' "$root/examples/gateway/plan.yaml")" >/dev/null
  for package in "${installs[@]}"; do wait "$package"; done
  touch "$dir/done"
}

# cargo_copy TO copies the Rust programs, with the quick starts as their examples. Cargo then shares what it compiles
# with bench's installations.
cargo_copy() {
  mkdir -p "$1"
  cp -R "$root"/runtimes/rust/{Cargo.*,rustfmt.toml,src} "$1"
  cp -R "$root/examples/quickstart/rust" "$1/examples"
  export CARGO_BUILD_BUILD_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/wirecost/runtimes/rust-shared CARGO_TARGET_DIR=target
}

# await WHAT COMMAND... repeats a command until it succeeds, for a minute at most.
await() {
  local what=$1 deadline=$((SECONDS + 60))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited a minute for $what"
    sleep 0.1
  done
}

# expect FILE WHAT FILTER fails, and shows the file, unless a jq filter gives true.
expect() {
  if [[ $(jq "$3" "$1") != true ]]; then
    jq -c . "$1" >&2 || true
    fail "$2"
  fi
  echo "ok: $2"
}

# expect_no_failures REPORT
expect_no_failures() {
  expect "$1" "the run is complete, and every operation succeeded" \
    '.complete and (.cells | length > 0 and all(.ok > 0 and .ok == .offered and .failed == 0 and .shed == 0))'
}

# macOS has shasum in place of sha256sum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# exits CODE ARGUMENT... runs bench, and leaves its output in the files out and log.
exits() {
  local code=0
  "$BENCH" "${@:2}" >out 2>log || code=$?
  ((code == $1)) || fail "bench ${*:2} ended with $code, not $1: $(cat log out)"
}
