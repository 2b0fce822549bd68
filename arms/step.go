package arms

import (
	"cmp"
	"encoding/json"
)

// WorkCall is the name under which servers offer the work function.
const WorkCall = "work"

// Action is what one step of a script does.
type Action string

// The harness does the first six for every protocol. The last three are for a
// protocol that declares them in Protocol.OfferAction.
const (
	ActionStart   Action = "start"   // start a new server process
	ActionConnect Action = "connect" // discovery or handshake
	ActionPause   Action = "pause"
	ActionClose   Action = "close"
	ActionAbandon Action = "abandon" // drop the connections, and leave the session open
	ActionCall    Action = "call"
	ActionList    Action = "list"   // list what the server offers
	ActionRead    Action = "read"   // read a resource
	ActionPrompt  Action = "prompt" // get a prompt
)

// StepClient is a Client that can do the steps of scripts and mixes. Its methods
// heed Op.Call and Op.Conversation, and its protocol's Connect heeds Config.Setup.
// ActionCall works in any mode that Protocol.Offer grants to Config.With. ActionList,
// ActionRead and ActionPrompt go through Client.Call, whatever the scenario's mode.
type StepClient interface {
	Client
	// Check holds a call against what the setup listed, and sends nothing. Placeholders
	// must have been filled in, but for those of Config.Arguments. The error says that
	// the call cannot work. The warning says that the server is likely to refuse it.
	Check(call *Call) (warning string, err error)
	// End is Close under an operation's deadline and on its clock.
	End(op *Op) error
}

// Call is one request of a script or a mix. Operations may share one, and none changes it.
type Call struct {
	// Action is ActionCall, ActionList, ActionRead or ActionPrompt.
	Action Action
	// Target is the tool or method, the resource's URI, or the prompt. A call without one goes to the arm's own tool.
	Target string
	// Input is a template as in Config, on one line. Without one, the arm's own tool
	// gets the arm's input, the work function gets the job, and the rest get {}.
	Input json.RawMessage
	// Answer, if set, takes the place of the arm's.
	Answer json.RawMessage
}

// With returns the config of an arm whose own call is this one, which may be nil. If the
// result is then not the work function's own, the config asks for WholeResult.
func (c Config) With(call *Call) Config {
	if call == nil {
		return c
	}
	own := cmp.Or(c.Call, WorkCall)
	switch target := cmp.Or(call.Target, own); {
	case call.Action == ActionCall && target == own:
	case call.Action == ActionCall && target == WorkCall:
		c.Call, c.Input = "", nil
	default:
		c.Call, c.Input, c.WholeResult = call.Target, json.RawMessage("{}"), true
	}
	if call.Input != nil {
		c.Input, c.WholeResult = call.Input, true
	}
	return c
}

// Conversation joins calls that follow one another. The zero value begins a new one.
type Conversation struct {
	// ID is the server's name for the conversation, such as an A2A context's id. The client keeps it.
	ID string
	// OpenJob is the id of a job that waits for the next call, such as an A2A task that has asked a question.
	OpenJob string
}

// Setup is how much Connect does.
type Setup int

const (
	// SetupOwnCall also lists the tools, and fails if the arm's own is not among them.
	SetupOwnCall Setup = iota
	// SetupList also lists the tools, and needs none of them.
	SetupList
	// SetupHandshake is discovery or the handshake alone, and for A2A the card.
	SetupHandshake
)
