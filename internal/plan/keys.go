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
	schema     func() *jsonschema.Schema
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
func deferredList(schema func() *jsonschema.Schema) value[[]*node] {
	return listOf(value[*node]{schema: schema, read: func(n *node) (*node, error) { return n, nil }})
}

func (d *draft) keys(protocols arms.Set) []key {
	return []key{
		newKey("name", &d.Name, nonEmptyText, "The plan's name. Default: the file's."),
		newKey("description", &d.Description, text, "One line on what the plan is for."),
		newKey("rounds", &d.Rounds, whole(1, MaxRounds), "Passes over every cell, each on fresh servers. Default: 10."),
		newKey("precision", &d.Precision, precision,
			"Add rounds until each overhead is known to within this time, or this share of its result lag."),
		newKey("max_time", &d.MaxTime, positiveDuration,
			"Start no round that would end after this time. Default: 10m with a precision, or else none."),
		newKey("duration", &d.duration, positiveDuration, "Measured time for each cell and round. Default: 3s."),
		newKey("warmup", &d.warmup, anyDuration, "Load before each measured time, not recorded. Default: 500ms."),
		newKey("schedule", &d.Schedule, oneOf(Interleaved, Sequential),
			"Whether the arms of a condition share a window. Default: interleaved."),
		newKey("cooldown", &d.Cooldown, anyDuration,
			"Rest between the windows of the sequential schedule. Default: 0."),
		newKey("group", &d.group, groupSize, "The most arms in one window, the baseline included. Default: auto."),
		newKey("control", &d.control, boolean,
			"Add a second copy of the baseline, to show the noise. Default: true, unless the baseline is a url."),
		newKey("ladder", &d.Ladder, boolean,
			"Each arm differs from the one before by one thing; report the steps. Default: false."),
		newKey("seed", &d.Seed, seed,
			"Fixes the texts, the jitter and the order of arms. Default: 1, or a fresh one with a url arm."),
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
		newKey("name", &s.name, nonEmptyText, "The scenario's name. Default: short, or long if it has work."),
		newKey("mode", &s.modes, setOf(oneOf(arms.Modes()...)), "How the client learns the result. Default: blocking."),
		newKey("rate", &s.rates, setOf(rate), "Operations a second for each arm, or max for unpaced. Default: 100."),
		newKey("concurrency", &s.concurrencies, setOf(whole(1, maxInFlight)),
			"Operations in flight for each arm. Default: enough for the rate."),
		newKey("connection", &s.connections, setOf(oneOf(Reuse, Close)),
			"Keep connections, or open one for each request. Default: reuse."),
		newKey("payload", &s.payloads, setOf(size), "The size of the job's text. Default: 11B."),
		newKey("work", &s.works, setOf(wholeMillis), "How long the job takes. Default: 0."),
		newKey("jitter", &s.jitter, wholeMillis, "Each job takes work ± jitter. Default: 0."),
		newKey("steps", &s.steps, whole(0, workloads.MaxSteps), "Progress events on the way. Default: 0."),
		newKey("poll", &s.polls, setOf(positiveDuration),
			"The time between status requests. Default: a quarter of work, from 10ms to 1s."),
		newKey("script", &s.script, deferredList(definition("step")), "Steps in order; an operation is one pass."),
		newKey("mix", &s.mix, deferredList(definition("step")), "Calls with weights; an operation is one of them."),
		newKey("sessions", &s.sessions, setOf(whole(1, maxSessions)),
			"Spread the operations over this many open sessions. Default: 1."),
		newKey("duration", &s.duration, positiveDuration, "Replaces the plan's duration."),
		newKey("warmup", &s.warmup, anyDuration, "Replaces the plan's warmup."),
	}
}

// keys returns the keys that arms of every protocol have. Relative paths start at dir.
func (a *Arm) keys(dir string) []key {
	return []key{
		newKey("protocol", &a.Protocol, text, "The arm's protocol."),
		newKey("name", &a.Name, nonEmptyText, "Default: the protocol, and the options that tell the arm apart."),
		newKey("client", &a.Client, oneOf(WireClient, SDKClient),
			"The thin client, or the official one. Default: wire."),
		newKey("url", &a.URL, nonEmptyText, "The address of a running server."),
		newKey("command", &a.Command, command,
			"A server to start each round, as a list of arguments; {{port}} is filled in."),
		newKey("config", &a.From.File, pathFrom(dir), "An MCP client's file that lists the server, such as .mcp.json."),
		newKey("server", &a.From.Server, nonEmptyText, "The server's name in config. Default: the only one."),
		newKey("image", &a.Image, nonEmptyText, "A container image with the server, for bench kube."),
		newKey("path", &a.Path, nonEmptyText, "Completes the address of a command or an image."),
		newKey("env", &a.Env, textMap, "Variables for a command or an image; {{port}} is filled in."),
		newKey("cwd", &a.Dir, pathFrom(dir), "The folder in which command and before_round run. Default: the plan's."),
		newKey("before_round", &a.BeforeRound, command, "A command to run before each round, as a list of arguments."),
		newKey("sdk", &a.SDK, sdkText,
			"The SDK under the built-in server: a version, latest, a checkout's PATH, or PATH@REF."),
		newKey("runtime", &a.Runtime, oneOf(Runtimes...), "The language of the built-in server. Default: go."),
		newKey("baseline", &a.Baseline, nonEmptyText,
			"The arm that this one is measured against. Default: the first arm, or its copy in this runtime."),
		newKey("handicap", &a.Handicap, anyDuration, "Busy time added to each operation in the built-in server."),
		newKey("headers", &a.Headers, textMap, "Headers for each request."),
		newKey("call", &a.Call, nonEmptyText, "The tool or method to call. Default: work."),
		newKey("input", &a.Input, jsonTemplate,
			"The call's arguments; {{text}}, {{seq}}, {{work_ms}} and {{steps}} are filled in."),
		newKey("expect", &a.Expect, nonEmptyText, "The result must contain this; {{text}} and {{seq}} are filled in."),
		newKey("tls", &a.TLS, oneOf(TLSOff, TLSOn, TLSMutual),
			"Who shows a certificate. Default: off, or what url, ca and cert imply."),
		newKey("ca", &a.CAFile, pemFile(dir), "A PEM file with the authority that signed the server's certificate."),
		newKey("cert", &a.CertFile, pemFile(dir), "A PEM file with the client's certificate."),
		newKey("key", &a.KeyFile, pemFile(dir), "A PEM file with the key of cert."),
		newKey("http", &a.HTTP, oneOf(HTTP1, HTTP2), "The version of HTTP. Default: 1.1."),
		newKey("rtt", &a.RTT, anyDuration, "A simulated round-trip time."),
		newKey("auth", &a.Auth, authKind, "The credential on each request. Default: none, or bearer with a token."),
		newKey("token", &a.Token, nonEmptyText, "The bearer token of a server that is not built in."),
		newKey("callback_listen", &a.CallbackListen, nonEmptyText,
			"The HOST:PORT of the webhook receiver. Default: a free port on loopback."),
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
