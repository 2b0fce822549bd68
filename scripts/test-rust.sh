#!/usr/bin/env bash
# Tests what runtimes/contract leaves out for Rust. Arguments pick parts; the default is all.
#
#   lint      clippy and rustfmt
#   check     the verdicts that docs/check.md gives
#   checkout  a slowdown planted in a checkout of the A2A SDK, and an unknown version
#
# The crates are compiled into bench's usual cache, unless they are there already.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need cargo jq perl
use_bench
(($#)) || set -- lint check checkout

cd "$work" # This folder is empty, so bench must use the source that it carries.

test_lint() {
  cargo_copy lint
  (cd lint && cargo fmt --check && cargo clippy --quiet --release --locked --bins --examples -- --deny warnings)
  echo "ok: clippy and rustfmt"
}

test_check() {
  exits 1 check a2a,runtime=rust,binding=grpc
  grep -q 'a2a-grpc' log || fail "check ran a server that Rust lacks: $(cat log)"
  exits 3 check {a2a,http,mcp,mcp\,tasks=extension},runtime=rust --format json
  expect out "only the known checks fail" \
    '[.checks[] | select(.verdict == "fails" or .verdict == "untested") | "\(.arm) \(.id)"]
     == (["03", "04", "08", "push-failure", "restart"] | map("a2a-rust a2a-" + .))'
}

test_checkout() {
  exits 1 run --arm mcp,runtime=rust,sdk=3.99.0 --out unknown
  grep -q 'cannot install rmcp 3.99.0' log || fail "an unknown version: $(cat log)"

  # A release stands in for the SDK's repository, which the registry does not have.
  local manifest
  manifest=$(cargo metadata --quiet --locked --format-version 1 --manifest-path "$root/runtimes/rust/Cargo.toml" |
    jq -r '.packages[] | select(.name == "a2a-server-lf").manifest_path')
  cp -R "$(dirname "$manifest")" sdk
  perl -pi -e 's/^ +self\.validate_content_types\(&req\.message\)\?;$/$& planted();/' sdk/src/handler.rs
  cat >>sdk/src/handler.rs <<'RUST'
#[inline(never)]
fn planted() {
    let mut sum = std::hint::black_box(1_u64);
    let mut left = 500_000;
    while left > 0 {
        sum = (sum * 31 + left) % 1_000_003;
        left -= 1;
    }
    std::hint::black_box(sum);
}
RUST
  exits 0 profile a2a a2a,name=planted,sdk=./sdk --runtime rust --rounds 4 --duration 500ms --warmup 0s \
    --out planted --format json
  jq '.functions[:5]' out >top.json
  expect top.json "the function planted in a checkout comes first, in the SDK's layer" \
    '.[0] | (.name | endswith("planted")) and .layer == "SDK" and .before_us == 0 and .after_samples > 20'
}

for part; do
  declare -F "test_$part" >/dev/null || fail "there is no part $part"
  "test_$part"
done
