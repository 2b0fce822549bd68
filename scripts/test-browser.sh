#!/usr/bin/env bash
# Checks HTML pages in headless Chromium, at the width of a desktop and of a
# phone: under 1 MB, no request, a silent console, names that stay text, and
# nothing cut off.
#
#   scripts/test-browser.sh            the report, compare and history pages of a tiny run
#   scripts/test-browser.sh FILE...    these pages
#
# Needs Node.js 20, and chromium on PATH or in $CHROMIUM. Set $SCREENSHOTS to a
# folder to keep a picture of each page.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
browser=$(command -v "${CHROMIUM:-chromium}") || {
  echo "Chromium was not found: install it, or set CHROMIUM to its path." >&2
  exit 1
}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$root"/scripts/browser/{check.js,package.json,package-lock.json} "$work"
(cd "$work" && npm ci --silent --ignore-scripts --no-audit --no-fund)

check() {
  node "$work/check.js" --chromium "$browser" --screenshots "${SCREENSHOTS:-}" "$@"
}

# A busy machine may shed operations or leave a comparison open. The page counts here, not the verdict.
any_verdict() {
  "$@" || [[ $? == [34] ]]
}

if (($# > 0)); then
  check "$@"
  exit
fi

bench=${BENCH:-$work/bench}
[[ -n ${BENCH:-} ]] || (cd "$root" && go build -o "$bench" ./cmd/bench)

markup='<img src=x onerror=alert(1)>'
formula='=1+1|</svg><script>x</script>'
cat >"$work/plan.yaml" <<PLAN
name: browser
rounds: 3
duration: 200ms
warmup: 50ms
arms:
  - {protocol: http}
  - {protocol: mcp, name: '$markup'}
  - {protocol: a2a, name: '$formula'}
scenarios:
  - {name: short, rate: 50}
  - {name: long, mode: [polling, streaming], rate: 20, work: 50ms, poll: 20ms}
PLAN
for run in old new; do
  any_verdict "$bench" run "$work/plan.yaml" --out "$work/runs/$run" >/dev/null
done
any_verdict "$bench" compare "$work/runs/new" --format html >"$work/compare.html"
any_verdict "$bench" compare "$work/runs/old" "$work/runs/new" --format html >"$work/compare-runs.html"
"$bench" history "$work/runs" --format html >"$work/history.html"

check --text "$markup" --text "$formula" "$work/runs/new/report.html" "$work"/*.html
