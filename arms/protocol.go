package arms

import (
	"bytes"
	"encoding/json"
	"strconv"

	"wirecost/workloads"
)

// Protocol describes one protocol. Name, Offer, Serve and Connect are required.
type Protocol struct {
	// Name is the word that plans and flags use, in lower case.
	Name string
	// Options are the arm keys that this protocol adds to the common ones.
	Options []Option
	// Path is where the built-in server answers; empty means the root.
	Path string

	// Resolve completes the options that a plan set, and refuses those that
	// contradict each other or the rest of the arm. It leaves unset what must
	// be negotiated. Its own result resolves to itself. If Resolve is nil,
	// each option gets its default.
	Resolve func(Config) (Options, error)
	// Offer says whether an arm can be used in this way, before anything runs.
	Offer func(Config, Use) Offer
	// OfferAction returns why an arm cannot do ActionList, ActionRead or ActionPrompt,
	// or "" if it can. If OfferAction is nil, the protocol has none of them.
	OfferAction func(Config, Action) (skip string)
	// CheckInput, if set, refuses arguments of a kind that the protocol cannot carry.
	CheckInput func(json.RawMessage) error
	// Pipes says that the server speaks on its standard input and output.
	Pipes func(Config) bool
	// NeedsHTTP2 says that the calls go over HTTP/2 even if the arm does not ask for it.
	NeedsHTTP2 func(Config) bool
	// NeedsToken says that the built-in server demands Host.Token of its own accord.
	NeedsToken func(Config) bool
	// Backend names a second built-in server that the first one calls, or nil.
	Backend func(Config) *Config

	// Content, if set, returns data that the built-in server offers, for the servers in other runtimes.
	Content func(Config) json.RawMessage
	// Serve makes the built-in server.
	Serve func(Host) (*Server, error)
	// Connect does the one-time setup with a running server. The Op carries
	// only a context and a deadline; the client must outlive the deadline.
	Connect func(*Op, Link, Config) (Client, error)
}

// Set holds the protocols that a program knows, in the order of a default plan.
type Set []*Protocol

// Find returns the protocol of that name, or nil.
func (s Set) Find(name string) *Protocol {
	for _, protocol := range s {
		if protocol.Name == name {
			return protocol
		}
	}
	return nil
}

// Option is an arm key that belongs to one protocol.
type Option struct {
	Key  string
	Help string
	// Values lists the allowed words, the default first. If it is empty, the
	// option is a whole number from zero up, and unset by default.
	Values []string
	// ServerOnly marks a choice inside the built-in server, which a plan cannot
	// make for someone else's.
	ServerOnly bool
	// Setting marks a choice that a server has only if its runtime lists it among its settings. Those give its
	// default, so Resolve leaves it as it is.
	Setting bool
}

// Options maps an Option's key to its value.
type Options map[string]string

// OptionError is a refusal from Resolve that names the key to blame.
type OptionError struct {
	Key    string
	Reason string
}

func (e *OptionError) Error() string { return e.Key + ": " + e.Reason }

// Config is the part of an arm that concerns its protocol.
type Config struct {
	Protocol string
	Options  Options

	// Foreign is set when someone else wrote the server. Command is set when the
	// harness starts such a server from a command line.
	Foreign, Command bool
	// SDK is the version or checkout that the server is built against, if not the harness's own.
	SDK string
	// Runtime is the language of a built-in server, such as "python". It is empty for Go.
	Runtime string
	// Library names what a built-in server rests on, such as "fastmcp". It is empty for the official SDK.
	Library string
	// SDKClient asks for the protocol's official client.
	SDKClient bool
	// HTTP2 is set when the link speaks HTTP/2 for all requests, and TLS when it is encrypted.
	HTTP2, TLS bool

	// Call names the tool or method to use in place of the work function.
	Call string
	// Input is a JSON template for its arguments: see Arguments.
	Input json.RawMessage
	// Answer is a JSON object from which a tool's questions are answered. Answers is set if this or any Call has one.
	Answer  json.RawMessage
	Answers bool
	// LikeHost asks the client to declare what an agent's application does, to which some servers list more tools.
	LikeHost bool

	// WholeResult asks for Update.Whole, because the result is not the work function's.
	WholeResult bool
	// Hint is the last Info.Hint or RestartError.Hint of this arm in the run.
	Hint string
	// Probes has Connect ask the server what it speaks, even where the arm has settled that.
	Probes bool
	// Setup says how much Connect does.
	Setup Setup
	// Tools is Info.Tools of an earlier session. Under SetupHandshake it stands in
	// for the list, since a tool's schema may ask for headers in each call.
	Tools []Tool
}

// Arguments returns a job as JSON. With an Input, that is the template with
// {{text}} filled in, and "{{work_ms}}" and "{{steps}}" replaced by numbers.
// A job's text never needs escaping.
func (c Config) Arguments(job workloads.Job) json.RawMessage {
	if c.Input == nil {
		arguments, _ := json.Marshal(job) // strings and numbers always marshal
		return arguments
	}
	filled := bytes.ReplaceAll(c.Input, []byte(`"{{work_ms}}"`), []byte(strconv.Itoa(job.WorkMS)))
	filled = bytes.ReplaceAll(filled, []byte(`"{{steps}}"`), []byte(strconv.Itoa(job.Steps)))
	return bytes.ReplaceAll(filled, []byte("{{text}}"), []byte(job.Text))
}

// Mode is how a client learns the result.
type Mode string

// The four modes.
const (
	Blocking  Mode = "blocking"
	Polling   Mode = "polling"
	Streaming Mode = "streaming"
	Push      Mode = "push"
)

// Modes lists the modes in the order of every report.
func Modes() []Mode { return []Mode{Blocking, Polling, Streaming, Push} }

// Use is the mode and the kind of connection that a scenario asks of an arm.
type Use struct {
	Mode Mode
	// Reuse is false when each request gets a connection of its own.
	Reuse bool
}

// Contract says who defines a mode's messages.
type Contract string

// A mode is either given by the protocol or built by the application.
const (
	ByProtocol    Contract = "protocol"
	ByApplication Contract = "application"
)

// Offer says whether an arm supports a Use. It has either a Contract or a reason to Skip.
type Offer struct {
	Contract Contract
	Skip     string
}
