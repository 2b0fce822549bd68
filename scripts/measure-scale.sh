#!/usr/bin/env bash
# Tries 5,000 streams in flight on each arm, and shows how the memory of running
# and reporting grows with the rounds. Needs GNU time and 11,000 file descriptors.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
need jq /usr/bin/time
use_bench
cd "$work"

# Every job starts before the first one ends.
echo '{rounds: 1, duration: 5s, control: false, schedule: sequential, scenarios: [{mode: streaming, rate: 1000, concurrency: 5000, work: 6s}]}' >streams.yaml
"$BENCH" run streams.yaml --out streams --format json 2>/dev/null |
  jq -r '.cells[] | "\(.arm): \(.ok) of \(.offered) streams, server peak \(.server.peak_rss_bytes / 1e6 | round) MB"'

# weigh LABEL COMMAND...
weigh() {
  local label=$1
  shift
  /usr/bin/time -o usage -f '%M %e' "$@" --format json >report.json 2>/dev/null
  read -r kilobytes seconds <usage
  echo "$label: $(jq '[.cells[].offered] | add' report.json) samples, $((kilobytes / 1000)) MB, $seconds s"
}

echo '{duration: 1s, warmup: 0s, control: false, arms: [http], scenarios: [{rate: max}]}' >unpaced.yaml
weigh "run, 2 rounds" "$BENCH" run unpaced.yaml --rounds 2 --out short
weigh "run, 20 rounds" "$BENCH" run unpaced.yaml --rounds 20 --out long
weigh "report, 20 rounds" "$BENCH" report long

# Copies of those rounds stand in for a run of five million samples.
rounds=$((20 * (5000000 / $(jq '.cells[0].offered' report.json) + 1)))
for ((round = 21; round <= rounds; round++)); do
  from=$(printf 'r%03d-c000' $((round % 20 + 1))) to=$(printf 'r%03d-c000' "$round")
  cp "long/samples/$from.csv.gz" "long/samples/$to.csv.gz"
  jq ".round = $round" "long/meters/$from.json" >"long/meters/$to.json"
done
jq ".plan.rounds = $rounds" long/run.json >header && mv header long/run.json
weigh "report, $rounds rounds" "$BENCH" report long
