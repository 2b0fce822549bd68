// Package plan is the first stage: it reads a plan, checks it and expands it.
//
// A plan lists arms and scenarios. An arm is one protocol in one configuration,
// with its server. A scenario is a grid of modes, rates and the like, and each
// point of that grid is a Condition. One arm under one condition is a cell. Each
// arm that is not a baseline forms a Pair with the baseline that it is measured
// against.
//
// Reading has three steps. A file or a flag becomes a tree of nodes, which keep
// their text and place (yaml.go, spec.go). Tables of keys turn nodes into fields
// (keys.go, values.go). Defaults are then filled in and contradictions refused
// (resolve.go, expand.go). Whatever can be known to be wrong is said here, with
// its file and line, before anything starts.
//
// The package also knows which parts of an arm are secret, and keeps them out of
// stored plans (redact.go) and of text from servers (scrub.go).
package plan

import (
	"encoding/json"
	"time"

	"wirecost/arms"
)

// ControlName is the name of the second copy of the baseline.
const ControlName = "control"

// Plan is a resolved plan: checked, with every default filled in. Its JSON
// form is part of a stored run.
type Plan struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Rounds      int    `json:"rounds"`
	// With a Precision, rounds are added after Rounds until the intervals are that narrow.
	// No round starts that would end after MaxTime; zero is no limit.
	Precision Precision     `json:"precision,omitzero"`
	MaxTime   time.Duration `json:"max_time_ns,omitempty"`

	Schedule Schedule      `json:"schedule"`
	Cooldown time.Duration `json:"cooldown_ns"`
	Seed     uint64        `json:"seed"`
	// FreshSeed says that Seed was drawn for this run, and not set by the plan.
	FreshSeed bool          `json:"fresh_seed,omitempty"`
	Timeout   time.Duration `json:"timeout_ns"`
	MaxWait   time.Duration `json:"max_wait_ns"`
	// SettleFor, if set, replaces the usual limit on the time in which a fresh server is warmed.
	SettleFor time.Duration `json:"settle_for_ns,omitempty"`
	// Ladder says that each arm differs from the one before by one thing, so
	// that reports show the steps between them.
	Ladder bool `json:"ladder,omitempty"`
	// Arms holds each baseline before its control and its other arms: see Pairs.
	Arms []Arm `json:"arms"`
	// Conditions holds every point of every scenario's grid.
	Conditions []Condition `json:"conditions"`
	// LeftOut names the loads of a gate that cannot apply to its arms. A run keeps them with its gate.
	LeftOut []string `json:"-"`
}

// Schedule says whether the arms of a condition share a window.
type Schedule string

// The schedules.
const (
	Interleaved Schedule = "interleaved"
	Sequential  Schedule = "sequential"
)

// Arm is one protocol in one configuration.
type Arm struct {
	Name     string       `json:"name"`
	Protocol string       `json:"protocol"`
	Control  bool         `json:"control,omitempty"`
	Options  arms.Options `json:"options,omitempty"`
	Client   Client       `json:"client"`
	// ClientProcess is set for each official Go client in a plan where one is built from sdk. See HasClientProcess.
	ClientProcess bool `json:"client_process,omitempty"`
	// Baseline names the arm that this one is paired with. Empty is the first
	// arm, and an arm that names itself has none. Read it through BaselineOf.
	Baseline string `json:"baseline,omitempty"`
	// Added marks a copy of a baseline that the plan did not ask for, and that makes some pair fair.
	Added bool `json:"added,omitempty"`

	// At most one of URL, Command and Image is set, or Image with its Command.
	// With none, the server is the built-in one.
	URL     string            `json:"url,omitempty"`
	Command []string          `json:"command,omitempty"`
	Image   string            `json:"image,omitempty"`
	Path    string            `json:"path,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Upstream names the arm that this one is a gateway to. OnlyUpstream marks such an arm that is not itself measured.
	Upstream     string `json:"upstream,omitempty"`
	OnlyUpstream bool   `json:"only_upstream,omitempty"`
	Wiring       `json:"-"`
	// From is set if the command or the url, with its env or headers, came from an MCP client's file.
	From FromConfig `json:"config,omitzero"`
	// BeforeRound is a command that runs before each round, to reset the server's state.
	BeforeRound []string `json:"before_round,omitempty"`
	// Dir is where Command and BeforeRound run: cwd, or else Source or the folder of the plan's file.
	Dir string `json:"dir,omitempty"`
	// Source is the absolute path of a folder that holds Dir. The commands run in a copy of it, after Build.
	// SourceRef is the git ref to copy; empty takes the files as they are.
	Source    string   `json:"source,omitempty"`
	SourceRef string   `json:"source_ref,omitempty"`
	Build     []string `json:"build,omitempty"`

	// Runtime is the language of the built-in server; empty is Go.
	Runtime Runtime `json:"runtime,omitempty"`
	// Library is what the built-in server rests on; empty is the official SDK.
	Library string `json:"library,omitempty"`
	// Setup gave the Options that the plan left unset. It is empty for a server on no SDK, for someone else's, and
	// in a run from before there were setups.
	Setup Setup `json:"setup,omitempty"`
	// Tuning is set in each arm that setup: steps added.
	Tuning Tuning `json:"tuning,omitzero"`
	// SDK is a version, Latest, or the absolute path of a checkout. SDKRef is the
	// git ref to take from that checkout; empty takes its files as they are.
	SDK      string        `json:"sdk,omitempty"`
	SDKRef   string        `json:"sdk_ref,omitempty"`
	Handicap time.Duration `json:"handicap_ns,omitempty"`

	Headers map[string]string `json:"headers,omitempty"`
	Call    string            `json:"call,omitempty"`
	Input   json.RawMessage   `json:"input,omitempty"`
	Expect  string            `json:"expect,omitempty"`
	// Answer is the reply to a tool's question. StepsAnswer says that some step has one of its own.
	Answer      json.RawMessage `json:"answer,omitempty"`
	StepsAnswer bool            `json:"steps_answer,omitempty"`

	TLS TLS `json:"tls"`
	// The user's own PEM files, for a server that is not built in.
	CAFile   string        `json:"ca,omitempty"`
	CertFile string        `json:"cert,omitempty"`
	KeyFile  string        `json:"key,omitempty"`
	HTTP     HTTPVersion   `json:"http"`
	RTT      time.Duration `json:"rtt_ns,omitempty"`
	Auth     Auth          `json:"auth"`
	// Token is the bearer token of a server that is not built in.
	Token string `json:"token,omitempty"`
	// ClientID and ClientSecret are those of an OAuth client that is registered already.
	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"`

	// CallbackListen is the webhook receiver's HOST:PORT, and CallbackURL the
	// address that the server is told, in which {{port}} is filled in.
	CallbackListen string `json:"callback_listen,omitempty"`
	CallbackURL    string `json:"callback_url,omitempty"`

	// Unstored is set in a redacted arm alone, to the Marks of what was taken out.
	Unstored map[string]string `json:"marks,omitempty"`
	// Variables holds the environment variables that were filled in, and Written
	// maps each text that holds one to the text as it was typed. Both are
	// secret, and a redacted arm has neither.
	Variables map[string]string `json:"variables,omitempty"`
	Written   map[string]string `json:"written,omitempty"`
}

// The values of an arm's common keys.
type (
	// Client is the kind of client that sends the load.
	Client string
	// TLS says who must show a certificate.
	TLS string
	// HTTPVersion is the version of HTTP on the link.
	HTTPVersion string
	// Auth is the kind of credential on each request.
	Auth string
)

// The first of each kind is the default.
const (
	WireClient Client = "wire"
	SDKClient  Client = "sdk"

	TLSOff    TLS = "off"
	TLSOn     TLS = "on"
	TLSMutual TLS = "mutual"

	HTTP1 HTTPVersion = "1.1"
	HTTP2 HTTPVersion = "2"

	NoAuth Auth = "none"
	Bearer Auth = "bearer"
	OAuth  Auth = "oauth"
)

// Config returns the part of the arm that its protocol sees.
func (a Arm) Config() arms.Config {
	return arms.Config{
		Protocol:  a.Protocol,
		Options:   a.Options,
		Foreign:   !a.Server().BuiltIn(),
		Command:   a.Server().Origin == FromCommand,
		SDK:       a.SDK,
		Runtime:   string(a.Runtime),
		Library:   a.Library,
		SDKClient: a.Client == SDKClient,
		HTTP2:     a.HTTP == HTTP2,
		TLS:       a.TLS == TLSOn || a.TLS == TLSMutual,
		Call:      a.Call,
		Input:     a.Input,
		Answer:    a.Answer,
		Answers:   a.Answer != nil || a.StepsAnswer,
		LikeHost:  a.From.File != "",
	}
}

// Connection says how long a connection lives.
type Connection string

// A connection is kept for later requests, or closed after one.
const (
	Reuse Connection = "reuse"
	Close Connection = "close"
)

// Condition is one point of a scenario's grid.
type Condition struct {
	Scenario string    `json:"scenario"`
	Mode     arms.Mode `json:"mode"`
	// Rate is in operations a second for each arm; zero is unpaced.
	Rate        float64    `json:"rate"`
	Concurrency int        `json:"concurrency"`
	Connection  Connection `json:"connection"`
	Payload     int        `json:"payload"`
	// Serial says that the arms take turns, one call at a time and with no pause. Rate is then zero.
	// A window has at least Turns turns, however long they take.
	Serial bool `json:"serial,omitempty"`
	Turns  int  `json:"turns,omitempty"`
	// Burst, if set, is how many operations an arm gets at once in its turn. Only the first has the Work.
	Burst int `json:"burst,omitempty"`
	// Added marks a load that a gate gave to a user's plan. The control would only make it take longer.
	Added bool `json:"added,omitempty"`
	// Shrinks says that a run lowers the Payload if its servers refuse it.
	Shrinks bool    `json:"shrinks,omitempty"`
	Variant Variant `json:"options,omitempty"`
	// Threshold is the least rise, as a share of one, that a verdict heeds in the times and the memory.
	Threshold float64 `json:"threshold,omitempty"`
	// DefaultConcurrency is zero if the plan set the concurrency, and otherwise equals it.
	// A run then gives the condition more slots if the trial call is slow.
	DefaultConcurrency int `json:"default_concurrency,omitempty"`

	// Work and Jitter are whole milliseconds. Poll is zero unless Mode is polling.
	Work   time.Duration `json:"work_ns"`
	Jitter time.Duration `json:"jitter_ns"`
	Steps  int           `json:"steps"`
	Poll   time.Duration `json:"poll_ns"`

	Duration time.Duration `json:"duration_ns"`
	Warmup   time.Duration `json:"warmup_ns"`
	// Settle says that the plan left the warm-up to the harness: see Arm.Settles.
	Settle bool `json:"settle,omitempty"`
	// Soak and Idle come before the warm-up: a load that shows what a server retains, and a time without any.
	Soak time.Duration `json:"soak_ns,omitempty"`
	Idle time.Duration `json:"idle_ns,omitempty"`
	// Untimed says that the condition is there for those alone. Its measured time shows only whether operations fail.
	Untimed bool `json:"untimed,omitempty"`
	// Group is the most arms in one window, the baseline included. It is 1
	// when the arms run one at a time.
	Group int `json:"group"`

	// Traffic is nil when an operation is one call of the arm's own.
	Traffic *Traffic `json:"traffic,omitempty"`
	// Sessions is how many open sessions the operations are spread over. Zero is one, as without the key.
	Sessions int `json:"sessions,omitempty"`
}

// Use returns what the condition asks of an arm.
func (c Condition) Use() arms.Use { return arms.Use{Mode: c.Mode, Reuse: c.Connection == Reuse} }
