#!/usr/bin/env bash
# Builds the archives of a release, and checksums.txt.
#
#   scripts/release.sh VERSION [DIR]      DIR defaults to dist/ in the checkout
#
# TARGETS="linux/amd64 darwin/arm64" builds only those. Windows archives need zip.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if (($# < 1 || $# > 2)) || [[ ! $1 =~ ^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$ ]]; then
  echo "usage: scripts/release.sh VERSION [DIR], with a VERSION such as v1.2.0 or v1.2.0-rc.1" >&2
  exit 2
fi
version=$1
out=${2:-$root/dist}
read -ra targets <<<"${TARGETS:-$(echo {linux,darwin,windows}/{amd64,arm64})}"
for target in "${targets[@]}"; do
  [[ $target =~ ^(linux|darwin|windows)/(amd64|arm64)$ ]] || fail "TARGETS holds $target; write linux, darwin or windows, then /amd64 or /arm64"
  [[ $target != windows/* ]] || need zip
done
need go tar

# build FILE OS ARCH
build() {
  (cd "$root" && CGO_ENABLED=0 GOOS=$2 GOARCH=$3 go build -trimpath \
    -ldflags "-s -w -X wirecost/internal/server/version.stamp=$version" -o "$1" ./cmd/bench)
}

common=$work/common
mkdir -p "$common/completions" "$work/archives"
cp -R "$root"/{README.md,LICENSE,docs} "$common"
build "$work/bench" "$(go env GOHOSTOS)" "$(go env GOHOSTARCH)"
for script in bash:bench.bash zsh:_bench fish:bench.fish powershell:bench.ps1; do
  "$work/bench" completion "${script%:*}" >"$common/completions/${script#*:}"
done

for target in "${targets[@]}"; do
  os=${target%/*} arch=${target#*/}
  name=wirecost_${version}_${os}_$arch
  echo "building $name" >&2
  cp -R "$common" "$work/$name"
  if [[ $os == windows ]]; then
    build "$work/$name/bench.exe" "$os" "$arch"
    (cd "$work" && zip -qrX "archives/$name.zip" "$name")
  else
    build "$work/$name/bench" "$os" "$arch"
    tar -C "$work" -czf "$work/archives/$name.tar.gz" "$name"
  fi
done

# Nothing reaches DIR unless every target was built.
(cd "$work/archives" && sha256 wirecost_* >checksums.txt)
mkdir -p "$out"
mv "$work"/archives/* "$out"
cat "$out/checksums.txt"
