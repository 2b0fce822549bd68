#!/usr/bin/env bash
# Builds a release and checks its archives. Then the unpacked binary, and one
# installed from a fresh clone of HEAD, each do the default run in an empty folder.
#
#   TARGETS=linux/amd64                      builds fewer archives; keep this machine's
#   RUN_FLAGS="--rounds 1 --duration 200ms"  shortens the two runs
#
# Needs Go, git and jq, and zip and unzip for the Windows archives.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need go git jq

version=v0.0.0-test
export TARGETS=${TARGETS:-$(echo {linux,darwin,windows}/{amd64,arm64})}
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
[[ " $TARGETS " == *" $host "* ]] || fail "TARGETS must hold this machine's $host"

"$root/scripts/release.sh" "$version" "$work/dist" >/dev/null
cd "$work/dist"
sha256 -c checksums.txt

for target in $TARGETS; do
  name=wirecost_${version}_${target/\//_}
  if [[ $target == windows/* ]]; then
    archive=$name.zip program=bench.exe
    unzip -q "$archive"
  else
    archive=$name.tar.gz program=bench
    tar -xzf "$archive"
  fi
  grep -q " $archive\$" checksums.txt || fail "$archive has no checksum"
  for file in "$program" README.md LICENSE completions/{bench.bash,_bench,bench.fish,bench.ps1}; do
    [[ -s $name/$file ]] || fail "$archive lacks $file"
  done
  built=$(go version -m "$name/$program")
  for setting in CGO_ENABLED=0 "GOOS=${target%/*}" "GOARCH=${target#*/}"; do
    [[ $built == *"$setting"* ]] || fail "$archive was not built with $setting"
  done
  echo "ok: $archive"
done

unpacked=$work/dist/wirecost_${version}_${host/\//_}/bench
[[ $("$unpacked" version) == *"$version"* ]] || fail "bench version does not say $version"

git clone --quiet "$root" "$work/clone"
(cd "$work/clone" && GOBIN=$work/installed go install ./cmd/bench)
rm -rf "$work/clone"

for program in "$unpacked" "$work/installed/bench"; do
  echo "${program#"$work"/} run ${RUN_FLAGS:-}"
  cd "$(mktemp -d "$work/empty.XXXXXX")"
  # With no PATH, the binary cannot lean on Go or on any other program.
  # shellcheck disable=SC2086
  PATH=/nonexistent "$program" run ${RUN_FLAGS:-} --format json >"$work/report.json"
  expect_no_failures "$work/report.json"
  expect "$work/report.json" "three arms did four modes each" '
    [.cells[] | select(.arm != "control") | [.arm, .mode]] | unique ==
      ([["a2a", "http", "mcp"], ["blocking", "polling", "push", "streaming"]] | [combinations])'
  [[ -s $(echo results/*/report.html) ]] || fail "the run left no report.html"
done
