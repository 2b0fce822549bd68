#!/usr/bin/env bash
# Checks the simulated distance and the capacity search against known answers.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq
use_bench
(cd "$root" && go build -o "$work/knownrate" ./scripts/knownrate)
cd "$work"

cat >distance.yaml <<'PLAN'
{rounds: 3, duration: 1s, warmup: 200ms, control: false,
 arms: [http, "http,name=far,rtt=40ms", "http,name=tls,tls=on", "http,name=far-tls,tls=on,rtt=40ms"],
 scenarios: [{rate: 20, connection: [reuse, close]}]}
PLAN
"$BENCH" run distance.yaml --out distance --format json 2>/dev/null | jq -r '
  def p50($arm; $connection): .cells[] | select(.arm == $arm and .connection == $connection) | .latency_us.p50;
  def trips($far; $near; $connection): (p50($far; $connection) - p50($near; $connection)) / 400 | round / 100;
  "round-trip times added by rtt: 40ms: reused \(trips("far"; "http"; "reuse")), new \(trips("far"; "http"; "close")), new with TLS \(trips("far-tls"; "tls"; "close"))"'

for rate in 300 2000; do
  "$BENCH" capacity --arm "http,command=[./knownrate, -rate, '$rate', -port, '{{port}}']" --rounds 3 --format json 2>/dev/null |
    jq -r ".cells[0] | \"a server that holds $rate a second: found \(.rate | round) (\(.low | round) to \(.high | round)), limited by \(.limit)\""
done
