package plan

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
	"wirecost/workloads"
)

// key is one key of a mapping that is read into a T. The reader, its
// suggestions and the JSON Schema all come from the tables below.
type key[T any] struct {
	name, help string
	schema     func() *jsonschema.Schema
	set        func(*T, *node) error
}

func newKey[T, V any](name string, kind value[V], field func(*T) *V, help string) key[T] {
	return key[T]{name, help, kind.schema, func(target *T, n *node) (err error) {
		*field(target), err = kind.read(n)
		return err
	}}
}

func keyNames[T any](keys []key[T]) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

// readKeys fills a target from a mapping; what is "a plan", "an arm" or "a scenario".
func readKeys[T any](target *T, n *node, what string, keys []key[T]) error {
	if n.kind != mapNode {
		return mistakef(n.at, "", "%s is a mapping of keys to values, such as %q; mind the space after the colon", what, keys[0].name+": …")
	}
	names := keyNames(keys)
	for _, e := range n.entries {
		i := slices.Index(names, e.key)
		if i < 0 {
			return placed(e.at, "", unknownKey(e.key, what, names))
		}
		if err := keys[i].set(target, e.value); err != nil {
			return placed(e.at, e.key, err)
		}
	}
	return nil
}

func unknownKey(name, what string, names []string) error {
	switch before, _, joined := strings.Cut(name, ":"); {
	case joined && slices.Contains(names, before):
		return errors.New(before + ": put a space after the colon")
	case slices.Contains(keyNames(scenarioKeys()), name):
		return errors.New(name + " is not a key of " + what + "; it belongs in an entry of scenarios")
	case slices.Contains(keyNames(armKeys("")), name):
		return errors.New(name + " is not a key of " + what + "; it belongs in an entry of arms")
	case slices.Contains(keyNames(planKeys(nil)), name):
		return errors.New(name + " is not a key of " + what + "; it belongs at the top of the plan")
	}
	return notAmong(name, "a key of "+what, names)
}

// draft is a plan while it is read.
type draft struct {
	Plan
	duration, warmup time.Duration
	control          bool
	group            int // zero is auto
	arms, scenarios  []*node
}

var (
	anySpan      = span(0, 1)
	measuredSpan = span(time.Millisecond, 1)
	wholeMillis  = span(0, time.Millisecond)
)

// later keeps a list's entries to be read once the plan's own keys are known.
func later(schema func() *jsonschema.Schema) value[[]*node] {
	return listOf(value[*node]{schema: schema, read: func(n *node) (*node, error) { return n, nil }})
}

func planKeys(protocols arms.Set) []key[draft] {
	return []key[draft]{
		newKey("name", filledText, func(d *draft) *string { return &d.Name }, "The plan's name. Default: the file's."),
		newKey("description", text, func(d *draft) *string { return &d.Description }, "One line on what the plan is for."),
		newKey("rounds", whole(1, maxRounds), func(d *draft) *int { return &d.Rounds }, "Passes over every cell, each on fresh servers. Default: 10."),
		newKey("duration", measuredSpan, func(d *draft) *time.Duration { return &d.duration }, "Measured time for each cell and round. Default: 3s."),
		newKey("warmup", anySpan, func(d *draft) *time.Duration { return &d.warmup }, "Load before each measured time, not recorded. Default: 500ms."),
		newKey("schedule", oneOf(Interleaved, Sequential), func(d *draft) *Schedule { return &d.Schedule }, "Whether the arms of a condition share a window. Default: interleaved."),
		newKey("cooldown", anySpan, func(d *draft) *time.Duration { return &d.Cooldown }, "Rest between the windows of the sequential schedule. Default: 0."),
		newKey("group", groupSize, func(d *draft) *int { return &d.group }, "The most arms in one window, the baseline included. Default: auto."),
		newKey("control", boolean, func(d *draft) *bool { return &d.control }, "Add a second copy of the baseline, to show the noise. Default: true, unless the baseline is a url."),
		newKey("ladder", boolean, func(d *draft) *bool { return &d.Ladder }, "Each arm differs from the one before by one thing; report the steps. Default: false."),
		newKey("seed", seed, func(d *draft) *uint64 { return &d.Seed }, "Fixes the texts, the jitter and the order of arms. Default: 1."),
		newKey("timeout", measuredSpan, func(d *draft) *time.Duration { return &d.Timeout }, "How long an operation may take, on top of its work. Default: 30s."),
		newKey("max_wait", measuredSpan, func(d *draft) *time.Duration { return &d.MaxWait }, "How long an operation may wait for a slot before it is shed. Default: 5s."),
		newKey("arms", later(definition("arm")), func(d *draft) *[]*node { return &d.arms }, "What to compare, the baseline first. Default: "+strings.Join(protocolNames(protocols), ", ")+"."),
		newKey("scenarios", later(definition("scenario")), func(d *draft) *[]*node { return &d.scenarios }, "Grids of conditions. Default: one, with every default."),
	}
}

func scenarioKeys() []key[scenario] {
	return []key[scenario]{
		newKey("name", filledText, func(s *scenario) *string { return &s.name }, "The scenario's name. Default: short, or long if it has work."),
		newKey("mode", setOf(oneOf(arms.Modes()...)), func(s *scenario) *[]arms.Mode { return &s.modes }, "How the client learns the result. Default: blocking."),
		newKey("rate", setOf(rate), func(s *scenario) *[]float64 { return &s.rates }, "Operations a second for each arm, or max for unpaced. Default: 100."),
		newKey("concurrency", setOf(whole(1, maxInFlight)), func(s *scenario) *[]int { return &s.concurrencies }, "Operations in flight for each arm. Default: enough for the rate."),
		newKey("connection", setOf(oneOf(Reuse, Close)), func(s *scenario) *[]Connection { return &s.connections }, "Keep connections, or open one for each request. Default: reuse."),
		newKey("payload", setOf(size), func(s *scenario) *[]int { return &s.payloads }, "The size of the job's text. Default: 11B."),
		newKey("work", setOf(wholeMillis), func(s *scenario) *[]time.Duration { return &s.works }, "How long the job takes. Default: 0."),
		newKey("jitter", wholeMillis, func(s *scenario) *time.Duration { return &s.jitter }, "Each job takes work ± jitter. Default: 0."),
		newKey("steps", whole(0, workloads.MaxSteps), func(s *scenario) *int { return &s.steps }, "Progress events on the way. Default: 0."),
		newKey("poll", setOf(measuredSpan), func(s *scenario) *[]time.Duration { return &s.polls }, "The time between status requests. Default: a quarter of work, from 10ms to 1s."),
		newKey("duration", measuredSpan, func(s *scenario) *time.Duration { return &s.duration }, "Replaces the plan's duration."),
		newKey("warmup", anySpan, func(s *scenario) *time.Duration { return &s.warmup }, "Replaces the plan's warmup."),
	}
}

// armKeys are the keys of every protocol. Relative paths start at dir.
func armKeys(dir string) []key[Arm] {
	return []key[Arm]{
		newKey("protocol", text, func(a *Arm) *string { return &a.Protocol }, "The arm's protocol."),
		newKey("name", filledText, func(a *Arm) *string { return &a.Name }, "Default: the protocol, and the options that tell the arm apart."),
		newKey("client", oneOf(WireClient, SDKClient), func(a *Arm) *Client { return &a.Client }, "The thin client, or the official one. Default: wire."),
		newKey("url", filledText, func(a *Arm) *string { return &a.URL }, "The address of a running server."),
		newKey("command", command, func(a *Arm) *[]string { return &a.Command }, "A server to start each round, as a list of arguments; {{port}} is filled in."),
		newKey("image", filledText, func(a *Arm) *string { return &a.Image }, "A container image with the server, for bench kube."),
		newKey("path", filledText, func(a *Arm) *string { return &a.Path }, "Completes the address of a command or an image."),
		newKey("env", textMap, func(a *Arm) *map[string]string { return &a.Env }, "Variables for a command or an image; {{port}} is filled in."),
		newKey("sdk", sdkSource(dir), func(a *Arm) *string { return &a.SDK }, "Build the server against this module version, latest, or a local checkout."),
		newKey("handicap", anySpan, func(a *Arm) *time.Duration { return &a.Handicap }, "Busy time added to each operation in the built-in server."),
		newKey("headers", textMap, func(a *Arm) *map[string]string { return &a.Headers }, "Headers for each request."),
		newKey("call", filledText, func(a *Arm) *string { return &a.Call }, "The tool or method to call. Default: work."),
		newKey("input", jsonTemplate, func(a *Arm) *jsonText { return &a.Input }, "The call's arguments; {{text}}, {{work_ms}} and {{steps}} are filled in."),
		newKey("expect", filledText, func(a *Arm) *string { return &a.Expect }, "The result must contain this; {{text}} is filled in."),
		newKey("tls", oneOf(TLSOff, TLSOn, TLSMutual), func(a *Arm) *TLS { return &a.TLS }, "Who shows a certificate. Default: off, or what url, ca and cert imply."),
		newKey("ca", pemFile(dir), func(a *Arm) *string { return &a.CAFile }, "A PEM file with the authority that signed the server's certificate."),
		newKey("cert", pemFile(dir), func(a *Arm) *string { return &a.CertFile }, "A PEM file with the client's certificate."),
		newKey("key", pemFile(dir), func(a *Arm) *string { return &a.KeyFile }, "A PEM file with the key of cert."),
		newKey("http", oneOf(HTTP1, HTTP2), func(a *Arm) *HTTPVersion { return &a.HTTP }, "The version of HTTP. Default: 1.1."),
		newKey("rtt", anySpan, func(a *Arm) *time.Duration { return &a.RTT }, "A simulated round-trip time."),
		newKey("auth", authKind, func(a *Arm) *Auth { return &a.Auth }, "The credential on each request. Default: none, or bearer with a token."),
		newKey("token", filledText, func(a *Arm) *string { return &a.Token }, "The bearer token of a server that is not built in."),
		newKey("callback_listen", filledText, func(a *Arm) *string { return &a.CallbackListen }, "The HOST:PORT of the webhook receiver. Default: a free port on loopback."),
		newKey("callback_url", filledText, func(a *Arm) *string { return &a.CallbackURL }, "The receiver's address as the server is told it; {{port}} is filled in."),
	}
}

func optionKeys(protocol *arms.Protocol) []key[Arm] {
	var keys []key[Arm]
	for _, option := range protocol.Options {
		kind := optionValue(option)
		keys = append(keys, key[Arm]{option.Key, option.Help, kind.schema, func(a *Arm, n *node) (err error) {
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
