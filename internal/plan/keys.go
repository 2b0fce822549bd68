package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
	"wirecost/workloads"
)

// key is one key of a mapping, tied to the field that it sets, as a flag is in
// package flag. The reader, its suggestions, shell completion and the JSON
// Schema all come from the tables below, so a new key is one line here.
type key struct {
	name, help string
	schema     *jsonschema.Schema
	set        func(*node) error
}

func newKey[V any](name string, field *V, kind value[V], help string) key {
	return key{name, help, kind.schema, func(n *node) (err error) {
		*field, err = kind.read(n)
		return err
	}}
}

func keyNames(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

// readKeys sets the keys that a mapping holds; what is "a plan", "an arm" or "a scenario".
func readKeys(n *node, what string, keys []key) error {
	if n.kind != mapNode {
		return errorAt(n.at, "", "%s is a mapping of keys to values, such as %q; mind the space after the colon", what,
			keys[0].name+": …")
	}
	names := keyNames(keys)
	for _, e := range n.entries {
		i := slices.Index(names, e.key)
		if i < 0 {
			return withPlace(e.at, "", unknownKey(e.key, what, names))
		}
		if err := keys[i].set(e.value); err != nil {
			return withPlace(e.at, e.key, err)
		}
	}
	return nil
}

func unknownKey(name, what string, names []string) error {
	if before, _, joined := strings.Cut(name, ":"); joined && slices.Contains(names, before) {
		return errors.New(before + ": put a space after the colon")
	}
	for _, other := range []struct {
		keys  []key
		place string
	}{
		{new(scenario).keys(), "in an entry of scenarios"},
		{new(Arm).keys(""), "in an entry of arms"},
		{new(draft).keys(nil), "at the top of the plan"},
		{new(Step).keys(""), "in an entry of script or mix"},
	} {
		if slices.Contains(keyNames(other.keys), name) {
			return fmt.Errorf("%s is not a key of %s; it belongs %s", name, what, other.place)
		}
	}
	return unknownWord(name, "a key of "+what, names)
}

// draft is a plan while it is read.
type draft struct {
	Plan
	duration, warmup time.Duration
	control          bool
	group            int // zero is auto
	runtimes         []Runtime
	// doubtful holds warnings about how the plan was typed.
	doubtful []string
	// dir is the folder of the plan's file, where relative paths start.
	dir             string
	arms, scenarios []*node
}

var (
	anyDuration      = duration(0, 1)
	positiveDuration = duration(time.Millisecond, 1)
	wholeMillis      = duration(0, time.Millisecond)
)

// deferredList keeps a list's entries to be read once the plan's own keys are known.
func deferredList(schema *jsonschema.Schema) value[[]*node] {
	return listOf(value[*node]{schema: schema, read: func(n *node) (*node, error) { return n, nil }})
}

func (d *draft) keys(protocols arms.Set) []key {
	return []key{
		newKey("name", &d.Name, nonEmptyText, "The plan's name. Default: the file's."),
		newKey("description", &d.Description, text, "One line on what the plan is for."),
		newKey("rounds", &d.Rounds, whole(1, MaxRounds),
			"Passes over every cell, each on fresh servers. If every load is serial, the default is 40 for Go's "+
				"built-in servers and 12 for others. Default: 10."),
		newKey("precision", &d.Precision, precision,
			"Add rounds until each overhead is known to within this time, or this share of its result lag."),
		newKey("max_time", &d.MaxTime, positiveDuration,
			"Start no round that would end after this time. The first round always runs. Default: 10m with a "+
				"precision, or else none."),
		newKey("duration", &d.duration, positiveDuration,
			"Measured time for each cell and round. A serial load's default is 50ms for each arm that takes turns, "+
				"or 250ms unless all are Go's built-in servers. Default: 3s."),
		newKey("warmup", &d.warmup, anyDuration,
			"Load before each measured time, not recorded. Without this key it lasts a sixth of the duration, up to "+
				"500ms, and a server that bench starts first gets calls until it has stopped getting faster: at most "+
				"50,000, for 20s. A tool that takes over 100ms gets none of those. Default: until it is warm."),
		newKey("schedule", &d.Schedule, oneOf(Interleaved, Sequential),
			"Whether arms get their load together or one at a time. Default: interleaved."),
		newKey("cooldown", &d.Cooldown, anyDuration,
			"Rest between the windows of the sequential schedule. Default: 0."),
		newKey("group", &d.group, groupSize,
			"The most arms that get their load together, the baseline included. Further arms get further "+
				"windows, each with the baseline. With auto, each small request gets 2ms to itself on two cores, so "+
				"five arms fit at 100 a second. More cores fit more arms, in proportion to half their number. Each "+
				"byte of payload needs 150ns more. At least two arms always fit. Default: auto."),
		newKey("control", &d.control, boolean,
			"Add a second copy of the baseline, to show the noise. Default: true, unless the baseline is a url."),
		newKey("ladder", &d.Ladder, boolean,
			"Report each arm's cost over the arm before it. Use it where each arm differs by one thing. The "+
				"control is left out. Default: false."),
		newKey("seed", &d.Seed, seed,
			"Fixes the texts, the jitter and the order of arms. A running server could answer repeated texts "+
				"from a cache. The run stores its seed. Default: 1, or a fresh one with a url arm."),
		newKey("timeout", &d.Timeout, positiveDuration,
			"How long an operation may take, on top of its work. Default: 30s."),
		newKey("max_wait", &d.MaxWait, positiveDuration,
			"How long an operation may wait for a slot before it is shed. Default: 5s."),
		newKey("runtimes", &d.runtimes, setOf(oneOf(Runtimes...)),
			"Repeat the built-in arms in each of these languages. Default: go."),
		newKey("arms", &d.arms, deferredList(definition("arm")),
			"What to compare, the baseline first. Default: "+strings.Join(protocolNames(protocols), ", ")+"."),
		newKey("scenarios", &d.scenarios, deferredList(definition("scenario")),
			"Grids of conditions. Default: one, with every default."),
	}
}

func (s *scenario) keys() []key {
	return []key{
		newKey("name", &s.name, nonEmptyText,
			"The scenario's name. Default: short, long, script or mix."),
		newKey("mode", &s.modes, setOf(oneOf(arms.Modes()...)), "How the client learns the result. Default: blocking."),
		newKey("rate", &s.rates, setOf(rate),
			"Operations a second for each arm, max for unpaced, or serial for one call at a time. With serial the "+
				"arms take turns with no pause, on one core where bench can arrange that. "+
				"A script's default keeps it near 100 "+
				"requests a second. One with the step start runs its passes one after another, since processes that "+
				"start together slow each other. Default: 100."),
		newKey("concurrency", &s.concurrencies, setOf(whole(1, maxInFlight)),
			"Operations in flight for each arm. The default is at least 16, and covers a stall of 100ms and "+
				"twice the longest job, with its jitter, poll and round trips. It also covers twice a trial call "+
				"that took over 25ms, and is lowered to fit the memory. A number that you set is kept, with a "+
				"warning if it is too small. Default: enough for the rate."),
		newKey("burst", &s.burst, whole(2, maxInFlight),
			"With rate: serial, each turn sends this many operations at once, on all cores. With work, the first "+
				"of them is the one slow job, and the others follow it. Default: one at a time."),
		newKey("connection", &s.connections, setOf(oneOf(Reuse, Close)),
			"Keep connections, or open one for each request. Default: reuse."),
		newKey("payload", &s.payloads, setOf(size), "The size of the job's text. Default: 11B."),
		newKey("work", &s.works, setOf(wholeMillis),
			"How long the job takes, in whole milliseconds. It reaches a tool of your own only through "+
				"\"{{work_ms}}\" in input. Default: 0."),
		newKey("jitter", &s.jitter, wholeMillis,
			"Each job takes work ± jitter. Every arm gets the same lengths, which cover that range evenly in "+
				"each round. Default: 0."),
		newKey("steps", &s.steps, whole(0, workloads.MaxSteps),
			"Progress events during the job. These are not the steps of a script. Default: 0."),
		newKey("poll", &s.polls, setOf(positiveDuration),
			"The time between status requests. A list multiplies only the polling conditions. Default: a "+
				"quarter of work, from 10ms to 1s."),
		newKey("script", &s.script, deferredList(definition("step")),
			"Steps in order; an operation is one pass over them. A step is a mapping, or one of the words "+
				"start, connect, list, call, close and abandon. The step connect opens a connection and does the "+
				"handshake, or fetches the card. The step abandon drops the connections and leaves the session open. "+
				"Without that or close, the session ends off the clock. The step start comes first and "+
				"needs connect. It launches a new server, whose files are in the system's cache already, and waits "+
				"until that listens. On stdio in Linux, it waits until a command has read its first message; "+
				"elsewhere the loading counts toward connect. The server's CPU time and memory are then those of "+
				"one process, from its launch. A built-in Go server is bench itself, so it starts alike for each "+
				"protocol. An official client in a process of its own does no steps."),
		newKey("mix", &s.mix, deferredList(definition("step")),
			"Calls with weights; an operation is one of them. Each is a call, a read or a prompt."),
		newKey("sessions", &s.sessions, setOf(whole(1, maxSessions)),
			"Spread the operations over this many open sessions. They are opened before the warm-up, and take "+
				"turns. Each has its own connection, cookies, and handshake or card. An arm on stdio is skipped. "+
				"The report gives the growth of a fresh server's memory for each session, if it grew; it takes "+
				"hundreds to tell. That includes garbage, except in the built-in Go servers. Default: 1."),
		newKey("options", &s.variants, setOf(variant),
			"A protocol's arm keys that built-in servers have in this scenario alone, as in {tools: 300}. Those "+
				"servers are started for it, and get only the timed warm-up. Any other server stays as it is."),
		newKey("threshold", &s.threshold, percentage,
			"In a verdict, the least rise that matters in this scenario's times and memory, as in 25%."),
		newKey("duration", &s.duration, positiveDuration, "Replaces the plan's duration."),
		newKey("warmup", &s.warmup, anyDuration, "Replaces the plan's warmup."),
		newKey("soak", &s.soak, anyDuration,
			"Before each warm-up, send the operations four at a time for about this long, off the clock, to measure "+
				"retained_bytes and retained_handles. Default: 1s with a budget or a threshold for those, with "+
				"hang_up or abandon, or for a command that is measured for 3s or more with the default warmup; "+
				"otherwise 0."),
		newKey("idle", &s.idle, anyDuration,
			"Before each warm-up, keep the sessions open and make no call for this long, to measure idle_cpu. "+
				"Default: 2s with a budget or a threshold for that; otherwise 0."),
	}
}

// keys returns the keys that arms of every protocol have. Relative paths start at dir.
func (a *Arm) keys(dir string) []key {
	return []key{
		newKey("protocol", &a.Protocol, text, "The arm's protocol."),
		newKey("name", &a.Name, nonEmptyText,
			"The arm's name in reports. Default: the protocol, and the keys that tell the arm apart."),
		newKey("client", &a.Client, oneOf(WireClient, SDKClient),
			"The thin client of bench, or the SDK's official one. Default: wire."),
		newKey("url", &a.URL, nonEmptyText,
			"The address of a running server. For http and mcp, it is the endpoint with its path. For a2a, it "+
				"is the address above /.well-known/agent-card.json, or the card's own."),
		newKey("command", &a.Command, command,
			"A server to start each round, as a list of arguments. No shell sees it. {{port}} becomes a free "+
				"port, on which the server must listen unless its transport is stdio."),
		newKey("source", &a.Source, sdkText,
			"The folder of the command's server, as PATH or at a git ref as PATH@REF. The command runs in a copy. "+
				"An arm with a source and no command takes the keys that it lacks from the arm before it."),
		newKey("build", &a.Build, command,
			"A command to run once in the copy of source, as a list of arguments. It gets the arm's env."),
		newKey("config", &a.From.File, pathFrom(dir),
			"An MCP client's file that lists the server, such as .mcp.json. The arm's own env, headers, cwd and "+
				"transport win over the entry's. A resumed run reads the file again, and refuses an entry that has "+
				"changed."),
		newKey("server", &a.From.Server, nonEmptyText, "The server's name in config. Default: the only one."),
		newKey("image", &a.Image, nonEmptyText, "A container image with the server, for bench kube."),
		newKey("upstream", &a.Upstream, nonEmptyText,
			"The arm that this command or image is a gateway to, and its default baseline. In command and env, "+
				"{{upstream}} becomes the address of a fresh server of that arm, and {{upstream_port}} its port."),
		newKey("path", &a.Path, nonEmptyText,
			"Completes the address of a command or an image. Default: /, or for mcp /mcp if the server is there."),
		newKey("env", &a.Env, textMap,
			"Variables for a command or an image. A command also gets those of bench. {{port}} is filled in."),
		newKey("cwd", &a.Dir, pathFrom(dir),
			"The folder in which command and before_round run. Default: source, the plan's, or for --arm the "+
				"current one."),
		newKey("before_round", &a.BeforeRound, command,
			"A command to run before each round, as a list of arguments. It gets the arm's env and 5 minutes, "+
				"before the servers start. If it fails, the run stops and shows its output."),
		newKey("sdk", &a.SDK, sdkText,
			"The SDK under the built-in server: a version, latest, a checkout's PATH, or PATH@REF."),
		newKey("runtime", &a.Runtime, oneOf(Runtimes...), "The language of the built-in server. Default: go."),
		newKey("library", &a.Library, nonEmptyText,
			"What the built-in server rests on. For mcp, Go also has mcp-go and Python fastmcp. Default: official."),
		newKey("setup", &a.Setup, oneOf(QuickStart, Tuned, Steps),
			"The built-in server as its SDK's first page writes one, or with the cheapest settings that keep the "+
				"behaviour. A key that you set wins. With steps, arms lead from one to the other, a setting at a "+
				"time. Default: quickstart."),
		newKey("baseline", &a.Baseline, nonEmptyText,
			"The arm that this one is measured against. Default: the first arm, or its copy with this arm's "+
				"runtime, client and version of HTTP."),
		newKey("handicap", &a.Handicap, anyDuration, "Busy time added to each operation in the built-in server."),
		newKey("headers", &a.Headers, textMap, "Headers for each request."),
		newKey("call", &a.Call, nonEmptyText, "The tool or method to call. Default: work."),
		newKey("input", &a.Input, jsonTemplate,
			"The call's arguments. For a2a, a string is a text part and all else a data part. {{text}} becomes "+
				"the operation's text, which is payload bytes long. {{seq}} becomes a number that never repeats in "+
				"a run, even a resumed one; it has 16 digits, or 20 with several drivers. A string that is just "+
				"\"{{work_ms}}\" or \"{{steps}}\" becomes that number."),
		newKey("answer", &a.Answer, answerObject,
			"For mcp, the reply to a tool's question: a value for each field of its form. A field without one "+
				"gets its default."),
		newKey("expect", &a.Expect, nonEmptyText,
			"Text that the result must contain. {{text}} and {{seq}} are filled in as in input. The strings of "+
				"a JSON result are also searched with their escapes undone."),
		newKey("tls", &a.TLS, oneOf(TLSOff, TLSOn, TLSMutual),
			"Who shows a certificate. An https url or a ca implies on, and a cert implies mutual. Default: off."),
		newKey("ca", &a.CAFile, pemFile(dir), "A PEM file with the authority that signed the server's certificate."),
		newKey("cert", &a.CertFile, pemFile(dir), "A PEM file with the client's certificate."),
		newKey("key", &a.KeyFile, pemFile(dir), "A PEM file with the key of cert."),
		newKey("http", &a.HTTP, oneOf(HTTP1, HTTP2),
			"The version of HTTP. For 2, a server with TLS must offer h2, and one without must take HTTP/2 with "+
				"no upgrade. Default: 1.1."),
		newKey("rtt", &a.RTT, anyDuration, "A simulated round-trip time."),
		newKey("auth", &a.Auth, authKind,
			"The credential on each request. For mcp, oauth signs in through $BROWSER, or with client_id and "+
				"client_secret. Default: none, or what token or client_id implies."),
		newKey("client_id", &a.ClientID, nonEmptyText, "A registered OAuth client. Default: one is registered."),
		newKey("client_secret", &a.ClientSecret, nonEmptyText, "That client's secret, which needs no browser."),
		newKey("token", &a.Token, nonEmptyText,
			"The bearer token of your own server, without the word Bearer."),
		newKey("callback_listen", &a.CallbackListen, nonEmptyText,
			"The HOST:PORT of the webhook receiver. The control takes a free port. Default: a free port on "+
				"loopback."),
		newKey("callback_url", &a.CallbackURL, nonEmptyText,
			"The receiver's address as the server is told it; {{port}} is filled in."),
	}
}

// optionKeys returns the keys that one protocol adds.
func (a *Arm) optionKeys(protocol *arms.Protocol) []key {
	var keys []key
	for _, option := range protocol.Options {
		kind := optionValue(option)
		keys = append(keys, key{option.Key, option.Help, kind.schema, func(n *node) (err error) {
			a.Options[option.Key], err = kind.read(n)
			return err
		}})
	}
	return keys
}

func optionValue(option arms.Option) value[string] {
	if len(option.Values) > 0 {
		return oneOf(option.Values...)
	}
	count := whole(0, math.MaxInt32)
	return value[string]{schema: count.schema, read: func(n *node) (string, error) {
		number, err := count.read(n)
		return strconv.Itoa(number), err
	}}
}

func protocolNames(protocols arms.Set) []string {
	names := make([]string, len(protocols))
	for i, protocol := range protocols {
		names[i] = protocol.Name
	}
	return names
}
