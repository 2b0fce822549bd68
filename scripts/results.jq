# The manual's tables and figures, from the JSON of stored runs. scripts/renew-results.sh calls these.

def fixed($places):
  (. * pow(10; $places) | round | tostring) as $digits
  | (("0" * ($places + 1 - ($digits | length))) // "") + $digits
  | if $places == 0 then . else "\(.[:-$places]).\(.[-$places:])" end;
def grouped: round | tostring | sub("(?<head>\\d)(?<tail>\\d{3})$"; "\(.head),\(.tail)");
def known(format): if . == null then "–" else format end;
def row: "| \(join(" | ")) |";
def language: .runtime | (.[:1] | ascii_upcase) + .[1:];
def ratio:
  .ratio | (if .p50 < 10 then 2 else 1 end) as $places
  | "\(.p50 | fixed($places))× ± \([.p50 - .low, .high - .p50] | max | fixed($places))";

# A cell with a failure describes only the calls that survived, and is never quoted.
def cells($scenario):
  [.cells[] | select(.scenario == $scenario)]
  | if length > 0 and all(.ok > 0 and .ok == .offered) then . else error("operations failed in \($scenario)") end;

# $header is the run's run.json. Go's bare server is bench itself, whose memory and start are not those of one protocol.
def sdk_table($header):
  (cells("start") | INDEX(.arm)) as $starts | ($header.servers | INDEX(.arm)) as $servers
  | ($header.plan.arms | INDEX(.name)) as $arms
  | (["", "Server", "Ratio", "Time, µs", "Bytes", "CPU, µs", "Memory, MiB", "Start, ms"] | row),
    "|---|---|--:|--:|--:|--:|--:|--:|",
    (cells("short")[] | $arms[.arm] as $arm | .server.fresh_rss_bytes as $memory
     | (if .baseline == null then ["**\(language)**", "Bare JSON-RPC", "1"]
        elif $arm.setup == "tuned" then ["", "… tuned", ratio]
        else ["", "\($arm.library // (.protocol | ascii_upcase)) \($servers[.arm].sdk_version)", ratio] end)
       + [(.metrics | .p50, .bytes, .cpu | grouped), ($memory | known(. / 1048576 | fixed(1))),
          (if $memory then $starts[.arm].metrics.start else null end | known(. / 1000 | grouped))]
     | row);

def headline_table:
  (cells("short") | INDEX(.arm)) as $cells
  | (["", "Bare JSON-RPC", "MCP", "A2A"] | row), "|---|--:|--:|--:|",
    (cells("short")[] | select(.baseline == null) | (.arm | ltrimstr("http")) as $suffix
     | [language, "\(.metrics.p50 | grouped) µs", ($cells["mcp" + $suffix], $cells["a2a" + $suffix] | ratio)] | row);

def machine($header): "\($header.machine.cores) cores of \($header.machine.cpu)";

def readme($header):
  "", "This is the median time of one small call through each official SDK, as a multiple of bare JSON-RPC's:",
  "", headline_table, "",
  "The run is `bench run examples/sdks.yaml` on \(machine($header)), with 95% intervals. " +
  "[The whole table](docs/choosing.md#2-what-each-sdk-costs) has tuned servers, other libraries and other costs.", "";

def choosing($header; $charts):
  "", "This is one small call at a time, from `bench run examples/sdks.yaml` on \(machine($header)), stored in " +
  "`results/sdks`. **Quote the ratio** to the bare server in the same language, since times move far more between " +
  "machines. ± is a 95% interval.",
  "", sdk_table($header), "",
  "Time is the median. Bytes and the server's CPU time are for one call, and memory is before the first. A start " +
  "lasts from launch to the first result. Go's bare server is `bench` itself, and so has neither.",
  "",
  ($charts | select(length > 0) | "### Release by release", "",
   "Each chart is from [`bench releases`](gate.md#chart-the-releases) with `--scenario short`. " +
   "`bench report results/mcp-go` and its like have the other metrics.",
   "", (.[] | "![\(.) by release](charts/\(.).svg)"), "");

# The steps of a run of releases that the manual explains.
def large_steps:
  .releases[] | . as $release | .metrics[]
  | select(IN(.metric; "p50", "cpu", "alloc_bytes") and (.change // 0 | fabs) > 0.2)
  | "\($release.against) to \($release.version): \(.metric) \(.change * 100 | round)%, \(.verdict)";

def study_figures:
  def two: . * 100 | round / 100;
  def time: if . then "\(.p50 | round) ± \(((.high // .p50) - (.low // .p50)) / 2 | round) µs" else "baseline" end;
  [.cells[] | select(.ok > 0 and (.control | not))]
  | (.[] | "\(.title): \(.arm): p50 \(.latency_us.p50 | round) µs; over \(.baseline // "nothing") " +
      "\(.overhead_us | time); \(.metrics.bytes | round) B, of which " +
      "\(.per_op.response_body_bytes | round) in response bodies"),
    (map(select(.work_us == 0)) | group_by(.condition)[] | (.[] | select(.protocol == "mcp").overhead_us.p50) as $mcp
     | .[] | select(.protocol == "a2a") | "\(.title): \(.arm) adds \(.overhead_us.p50 / $mcp | two) times what MCP adds");
