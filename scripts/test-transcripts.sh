#!/usr/bin/env bash
# Checks the golden MCP transcripts against the published schemas. Needs Node.js 20.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need node npm

npm_copy "$root/examples/js" "$work/js"
cp "$root/scripts/transcripts.js" "$work/js"
cd "$root/arms/mcp/testdata"
node "$work/js/transcripts.js" ./*.txt

sed 's/"type":"text"/"type":"prose"/' 2026-07-28.txt >"$work/broken.txt"
! node "$work/js/transcripts.js" "$work/broken.txt" 2>/dev/null || fail "a broken transcript passed"
echo "ok: a broken transcript is refused"
