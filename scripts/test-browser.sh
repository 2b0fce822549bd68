#!/usr/bin/env bash
# Checks HTML pages in headless Chromium, at the width of a desktop and of a phone, in light and in dark.
#
#   check.js  under 1 MB, no request, a silent console, and names that stay text
#   looks.js  an answer within the first screen, links that lead somewhere, no number cut off, enough contrast,
#             charts that can be saved, and no label that is cut off or lies on another
#
#   scripts/test-browser.sh            a page of every kind and state
#   scripts/test-browser.sh FILE...    these pages
#
# Needs Node.js 20, jq, and chromium on PATH or in $CHROMIUM. Set $SCREENSHOTS to a
# folder to keep pictures of each page, and $PAGES to one to keep the pages.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
source "$root/scripts/browser/pages.sh"
need node npm jq
browser=$(command -v "${CHROMIUM:-chromium}") ||
  fail "Chromium was not found: install it, or set CHROMIUM to its path."
npm_copy "$root/scripts/browser" "$work/browser"

check() { node "$work/browser/check.js" --chromium "$browser" "$@"; }
looks() { node "$work/browser/looks.js" --chromium "$browser" --screenshots "${SCREENSHOTS:-}" "$@"; }

# A page with faults planted in it must fail each check.
test_the_checks() {
  local style='.label { position: static } .marks { opacity: .3 } .plot text { font-size: 40px }'
  style+=' h1, table { width: 200vw; min-width: 200vw } h1 { height: 900px }'
  sed -e "s|</style>|$style&|" -e 's|id="warnings"|id="what-was-measured"|' "$pages/failures.html" >"$work/planted.html"
  ! SCREENSHOTS='' looks "$work/planted.html" >"$work/planted.log" || fail "a page with planted faults passed"
  local fault
  for fault in 'used twice' 'shows nothing' sideways 'scrolls away' 'cut off' overlap 'first screen' 'past the edge' \
    {light,dark}'.*contrast'; do
    grep -q "$fault" "$work/planted.log" || fail "a planted fault was not found: $fault"
  done
  echo "ok   planted faults are found"
}

if (($# > 0)); then
  check "$@"
  looks "$@"
  exit
fi

use_bench
mkdir -p "${PAGES:=$work/pages}"
pages=$(cd "$PAGES" && pwd)

# together FUNCTION... runs functions at once, and fails if any does.
together() {
  local job jobs=() status=0
  for job; do
    (
      cd "$work"
      "$job"
    ) &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || status=$?; done
  return "$status"
}

lint() { cd browser && npx --no-install tsc && npx --no-install oxlint --deny-warnings looks.js; }

test_looks() { looks "$pages"/*.html; }

# All pages come from one template, so those with markup in their names and the largest stand for the rest.
test_contents() {
  check --text "$markup" --text "$formula" runs/new/report.html "$pages"/markup-{regression,two-runs,history}.html
  check "$pages"/{runtimes,check}.html
  test_the_checks
}

# Most of a tiny run is spent waiting.
together lint pages_with_markup pages_of_loads pages_of_grids pages_of_other_commands
together test_looks test_contents
