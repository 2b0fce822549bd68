package main

// This file has the help of the commands that give a verdict on a change.

const gateHelp = `Measure an old and a new arm until it is decided whether the new one costs more.
"bench help metrics" lists the costs, and "bench compare --help" has the rules
for judging them.

In the built-in plan the arms take turns. A load that cannot apply is left out.
  short      a blocking call of 11 B
  large      a blocking call of 64 KiB
  progress   a stream with four steps of progress
  poll       starting a job and polling for its result
  session    connecting, listing the tools and closing
  catalog    a call to a built-in server with 300 tools, or 300 skills
  huge       a call of 4 MiB, on stdio too; it is halved until both arms take it
  chunks     a stream of 1,000 steps; in A2A, chunks appended to an artifact
  burst      eight calls at once; with the work function, one of them takes 10ms
  start      a cold start, up to the first result
  idle       an open session and no call
  soak       many calls and visits, with clients that leave; stateful too

Each built-in arm also gets a twin, NAME-sdk-client, which is called through its
SDK's own client. If a percentile such as p99 is to decide, the first five loads
and the time limit grow until it has enough results. A PLAN of your own runs
without twins. If it has a mix, it gains the built-in loads, made of those calls.

The plan's rounds come before the first verdict. Rounds are then added only
where the verdict is still open; after a regression, only where another load
looks worse, up to 14. Building does not count toward --max-time. The time to a
stream's first event decides too, unless --gate is given. The run is stored, and
bench compare gives the same verdict on it. The servers get the same calls for a
few seconds before each round, so those in Node are not yet at their fastest.

Exits 0 if nothing is worse by more than the threshold, 3 on a regression, and 4
if the time ran out or something is missing. Exits 2 if the arms have no cell in
common, and 1 if a server cannot be built or started.`

const compareHelp = `Judge each arm of a run against its baseline, or a newer run against an older.
"bench help metrics" lists the costs.

Exits 0 if nothing is worse by more than the threshold, 3 on a regression, and 4
if the rounds cannot decide or something is missing. An undecided answer says
about how many rounds would decide.

A threshold of 5 means 5%; 0.05 is refused as ambiguous. A metric with a
threshold of its own decides too, unless --gate is given.

Without --gate, the server's own costs decide wherever both sides have them.
They have wider thresholds, and a least size: 15% and 20us for cpu, 10% and
4 MiB for memory, 10% and 10ms for start. A metric's own threshold replaces both.

Special cases:
  - Unless it is named, memory does not decide for an arm that got over a tenth
    more calls, and its least size is at least 16 times the payload, and 40 MiB
    for runtime=node under load. Nor does start between two runs.
  - Failures have no threshold. One failure is worse if the other arm has none
    in any cell. If both arms fail, a higher share is worse once it is proved
    higher, and undecided until then.
  - An incomplete run never exits 0. Neither does a skipped cell, outside a
    gate, a cell that lacks a figure which decides, or a server that skipped the
    job's work where times decide.
  - Nor does a cell in which over a fifth of the operations fail or are shed. If
    failures do not decide, their share must also move by under the threshold.
  - A cell with too few samples for a percentile is listed as not compared. If
    no cell has enough, the verdict is undecided.
  - Each call of a mix and each step of a script has its own verdicts. The times
    of a step that takes under 150us on both sides do not decide.
  - If only the new arm's operations fall into a fast and a slow group, p95
    decides beside p50. In rounds of under 20 results, p90 does.
  - The control never decides. If it comes out worse or better, a warning says
    so.

With two runs:
  - Times and allocations count in proportion to each run's own baseline. Other
    metrics count as they are. The rounds are not paired, so expect to need more
    of them.
  - If the baseline's settings or SDK changed, or it is the only arm, times are
    not judged. That exits 4, unless --gate leaves times out.
  - The same holds if the baseline's own p50, or a cost of its own that decides,
    more than doubled or halved, unless a cost is worse.
  - A cost is worse or better only if it also rose or fell as measured.
  - Against a run from before there were setups, an arm whose settings changed
    is undecided. The answer names the settings that would match.
  - Arms match by name, then by name without the SDK version, then by equal
    settings. Conditions match by scenario name and load; their duration and
    warm-up may differ.
  - A cell that the newer run lacks exits 4, unless something else is worse. A
    new cell is only listed.
  - Every difference in machine, plan, SDK version and protocol revision is
    named.`

const historyHelp = `Show each cell of the runs under DIR over time, with its SDK version. Runs are
found at any depth, and those that cannot be read are named and skipped. A run
is named by its SDK's release if that tells all runs apart, and else by its date.

A step is a change from the cell's previous run that bench compare calls worse
or better. A metric that this leaves undecided is compared with the runs
before. A slow creep makes no step: look at the charts, or compare the first run
with the last.

Steps do not change the exit code. In junit, a cell fails if its latest run is a
step for the worse.`

const bisectHelp = `Find the commit that made a server or an SDK cost more. The arm's source or sdk
is a git checkout, which is only read. --good must be an ancestor of --bad.

  1. A gate finds which metrics are worse at the bad end than at the good one.
  2. Each further commit is set against the good end in only those metrics,
     each under the one load that showed it most clearly.
  3. A commit that cannot be built or run is skipped. An undecided one gets
     three times the --max-time, if no other commit rules it out.
  4. If no other commit was bad, the bad end must be worse a second time.

For a second cause, search again with the first as --good. A cost that crept in
over several commits is laid to the one at which it passed the threshold. A
branch that left before --good counts as one commit, its merge; to look inside
it, search again from where it left. Each run is stored under --out, beside
bisect.json. After Ctrl-C, the candidates so far are named.

Exits 0 with the first bad commit, and 4 if several are left or the bad one is
not shown to be worse.`
