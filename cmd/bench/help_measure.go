package main

// This file has the help of the commands that measure on this machine, and of plan and report.

const runHelp = `Measure the arms of a plan, store the run and report on it.

PLAN is a YAML file or the name of a built-in plan; the default is quick. An arm
is one server with its settings. "bench help keys" lists all that a plan or an
--arm can set, and "bench plan --help" says how flags change a plan.

A --budget is a fixed limit on a metric, as in p99=50ms, or search.p99=50ms for
one call of a script or a mix. It is held against the measured figure of every
cell, with the job's length and with no allowance for noise. "bench help
metrics" lists the metrics.

Exits 3 if a cell is past a budget, or if an operation failed or was shed and no
budget such as failures=1% allows that. Exits 4 if the run fell short of its
--precision, or if a cell was skipped or lacks a budget's figure or its samples.`

const planHelp = `Check a plan, and show its arms, its cells and its running time. Nothing is
started.

PLAN is a YAML file or the name of a built-in plan; the default is quick. A
built-in name wins over a file, so write ./quick for the file. "bench help keys"
lists the keys.

Values:
  duration   20us, 500 ms, 1.5s, 2m; only 0 needs no unit
  rate       100, 100/s, 6000/m, or max for unpaced
  size       11, 11B, 1kB (1,000 bytes), 1 KiB (1,024)
  list       [a, b], or one value alone
  word       in any case; 1.0, 2026-07-28, on and off need no quotes
  path       from the plan's folder; in a flag, from the current one

Anchors and merge keys work. Put quotes around a value that holds {{...}} or
${...}.

An arm is a mapping, or the short form PROTOCOL[,key=value...] that --arm takes.
There, command, input, headers and env take YAML in brackets, and headers.NAME=
and env.NAME= set one entry. Quote a value that itself holds ",key=".

A flag replaces the key of the same name, in the plan or in every scenario.
Conditions that become alike run once. A list takes commas or repetition, so a
number has no thousands mark.

--arm replaces all the arms and turns ladder off. It also takes the name of one
of the plan's own arms. Modes of the plan that none of these arms can do are
skipped. Without --arm, a mode that no arm can do is refused.`

const reportHelp = `Show a stored run, or export it for another tool. The report is computed from
the run's folder alone.

Formats for other tools:
  - csv has a row for each cell, followed by one for each of its calls. What was
    not measured is empty, and latency_unsupported names the percentiles that
    lack their samples. Text that could be a formula starts with an apostrophe.
  - benchstat has a line for each cell, call and round. Its ns/op is the round's
    p50, and its count the operations offered. Read it with benchstat -col /arm
    -row /condition.
  - vegeta has a result for each operation, and an attack for each cell or call.
    A right result has the code 200; any other has 0, or its HTTP status from
    400 up. Bytes are the round's mean body sizes.
  - github is for github-action-benchmark, with tool: customSmallerIsBetter. It
    has p50, p10, ratio, bytes, round trips, allocations and failures for each
    cell and call. A cell with failures has only their count.

Exits 0 whenever the report could be written, also for a run with failures or
one that is incomplete. Exits 1 for a damaged folder.`

const surveyHelp = `Start each server that an MCP client's file lists, one at a time, and measure
its cold start, its memory and the tokens that it gives a model. No tool is
called. The file's commands are run, so survey only a file that you trust.

Exits 3 if a server could not be measured; the others still are.

Figures:
  - The cold start lasts from launching the process to the end of the handshake.
    One start before the rounds is left out, since npx or uvx may download a
    package then.
  - The handshake is the part of that after the server has read its first
    message. Only Linux shows that moment. Elsewhere, and behind a relay such as
    docker run -i, it includes loading the program.
  - Memory is resident after the listing. It includes npx itself, and leaves out
    a container.
  - Each time is a trimmed geometric mean of the rounds.
  - Tokens leave out the tools that the client or the server hides from the
    model. A list that may change is watched until it is still for a second.

A survey is a stored run, for report, compare, history and run --resume. Two
surveys are compared server by server, on start, list_tokens, context_tokens and
failures, and in sum if a server is new. So take both on one machine, or use
--gate context_tokens. A run stores only an entry's name, its program's name and
a salted fingerprint, and reads the file again to resume.

CONFIG is known by its path, or else by its keys. JSON may have comments.
  Client          File                        A server inherits
  Claude Code     .mcp.json, ~/.claude.json   everything
  Claude Desktop  claude_desktop_config.json  HOME, PATH and a few more
  Codex           config.toml                 those few, and its env_vars
  Cursor          .cursor/mcp.json            everything
  Gemini CLI      .gemini/settings.json       all but what looks like a secret
  opencode        opencode.json               everything
  VS Code         .vscode/mcp.json            everything
  Windsurf        mcp_config.json             everything
  Zed             .zed/settings.json          everything

  - env wins over envFile, and both win over what is inherited.
  - Claude Desktop, Codex and Zed fill in no variables, and opencode only
    {env:NAME} and {file:PATH}. The others take ${NAME}, ${NAME:-default},
    ${env:NAME}, ${workspaceFolder}, ${workspaceFolderBasename}, ${userHome} and
    ${pathSeparator}; Gemini CLI also $NAME, and Windsurf ${file:PATH}.
  - An empty or unset variable fails its entry for Cursor, VS Code and a file
    of no known client. For the others it gets a note.
  - ${input:api-key} is read from the variable INPUT_API_KEY, or else from the
    input's default.
  - Commands run in the workspace. That is the file's folder, or the one above
    a folder such as .vscode. For a client's own settings in your home folder,
    it is the current folder.
  - An entry that is turned off, in the file or in the settings of Claude Code
    or Gemini CLI, is measured only if --server names it.
  - bench refuses headersHelper, sandboxEnabled, ${command:...} and Zed's
    extensions.
  - A file may have 16 MiB, 200 servers in a list, and 200,000 objects and
    lists. A TOML file may have 1 MiB and 10,000 keys.`

const capacityHelp = `Find the highest rate that each arm holds, with no failures and a p99 under a
limit. This overloads the server on purpose, so set --max-rate for one that
others use.

The search starts at the plan's rate, raises it until it no longer holds, and
then narrows in to within 4%. It tries one arm at a time, on fresh servers in
each round. Without a PLAN, the three protocols get a short job in five rounds
of 1s windows. A server that absorbs bursts needs a longer --duration.

The report names what stopped the next higher rate:
  latency       p99 was over --p99; if a trial call takes over 50ms, the
                default is twice that call
  backlog       the queue grew by more than 2% of the rate
  failures      an operation failed
  concurrency   every slot was busy; unless the plan sets their number, it
                grows with the rate and with the time of the trial call
  driver        the driver ran late, or took over a quarter of cores that
                were all busy
  max_rate      it was not tried
With the last three, the server may hold more, and the report says "at least".

A window that misses only in its tail is tried once more, since one stall of the
machine can cause that. A window with under 100 results has no p99, so its
slowest results are judged.

With --target, each replica is to carry at most 75% of the rate that one process
held. Each round then measures a fresh, warm server at that share of the target.
Its CPU time and peak memory are likewise 75% of what is advised.

bench report shows the stored search again. It keeps every window that it tried,
and cannot be resumed or compared. Exits 3 if an arm holds no rate at all.`

const calibrateHelp = `Find out how small a difference this machine can measure.

This measures copies of the bare server, some with a planted delay, so the true
differences are known. They take turns as with rate: serial, unless --rate paces
them. It tells:
  - each reading with its interval, beside the truth;
  - the smallest difference that four such runs in five tell from zero;
  - how late the driver sends, beside how late time.Sleep wakes;
  - the driver's top rate with 16 operations in flight, with the server on the
    same cores.

bench report shows the stored run again; compare and history do not take it.`

const profileHelp = `Sample a server under load, and show each function's CPU time, allocated bytes
and retained bytes for one operation. With two arms, show what changed from the
first to the second, the largest rise first.

The load is six rounds of unpaced short calls, unless --plan or the flags say
otherwise; --scenario sends the load on which a gate failed. Each condition
weighs the same, and scenarios with start or sessions are skipped. No latency is
reported, since sampling slows a server. A sleep or a lock uses no CPU and does
not show; neither does the client.

Each runtime has its own sampler:
  Go       runtime/pprof. A command must serve net/http/pprof over plain HTTP,
           on any of its ports.
  Python   A timer, and tracemalloc for what is retained; nothing on what was
           freed. C code counts for its Python caller. Outside Linux, threads
           other than the main one are one row. A command needs Python 3.10,
           without -E, -I or -S, and not Windows.
  Node     V8's, which see a buffer's object and not its bytes. JSON.parse may
           count for its caller, as may an inlined function of a built-in
           server. A command needs Node 20, and runs without inlining.
  Rust     A timer, for CPU only. Inlined code counts for its caller.

A command in Python or Node needs no change: it loads the sampler through
PYTHONPATH or NODE_OPTIONS, also behind a launcher such as uv or npm. Any other
command, a container and a url are refused with exit 2.

Retained memory is the growth of the live heap from one window to the next, so a
cache that is still filling counts too. It is laid to the function that
allocated it, which need not be the one that keeps it.

Samples are scaled to add up to the process's CPU time. They are also summed by
layer: SDK, JSON (with schemas and protobuf), HTTP, runtime, and the server's
own code. A helper such as a system call counts with its caller's layer.

A row counts as changed only past its margin, which allows for the number of
samples and rows and for the scatter between rounds. That takes three rounds;
--duration and --rounds narrow it.

--out gets report.html, profile.json, and a .pprof file for each arm and kind,
which go tool pprof and speedscope read.`

const checkHelp = `Test whether a server does what its card and its protocol promise. "bench help
checks" lists the checks.

An ARM is a built-in server, a url or a command. With no ARM, this checks both
profiles of the built-in A2A agent, and a job's life on all three protocols.

Exits 3 if a MUST fails. Exits 4 if nothing beyond the card could be tested on
some arm, and 1 if there is no server.

On your own server, some checks need your help:
  anything behind a credential    the arm's token, headers or auth=oauth
  an agent that cannot answer     the arm's input, and expect if results vary;
  hello-world                     {{seq}} is refused
  cancelling, returnImmediately   --long-job
  a question                      --question and --answer
  a restart                       a command arm, which is killed and started
                                  again on a new port
  push from another machine       the arm's callback_listen and callback_url
  a slow agent                    --timeout

A JOB is plain text or a JSON object. For MCP, the object is the tool's
arguments. For A2A, its "text" or "data" is the message's part, and the rest is
metadata: {"text":"hello","work_ms":60000}.

A full check starts about a dozen small tasks on each interface, one after
another. The arm's binding and version pick interfaces; one that the card does
not list is tried all the same. An MCP server without the work function is
checked only through tasks=extension.

If the card names another port on the same host, requests go there, with
credentials only for gRPC or with follow=yes. Another host gets requests only
with follow=yes, and never credentials. A redirect of the card is treated alike,
but its credentials never leave the arm's own address.

The file of --expected-failures has lines such as "a2a-04" or "a2a
a2a-version-missing rest 1.0", and # starts a comment. A listed failure is shown
but does not change the exit code. A line that matches none gets a warning. In
junit, a test fails where a MUST gives exit 3, and all else that does not hold
is skipped.`
