package message

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/arms"
)

// Kind tells the four kinds of Event apart.
type Kind string

// The kinds, as 0.3 spells them.
const (
	Task           Kind = "task"
	Message        Kind = "message"
	StatusUpdate   Kind = "status-update"
	ArtifactUpdate Kind = "artifact-update"
)

// Event is anything that an agent says: a task, a message, a status update or an artifact update. The versions and
// bindings differ in their wrappers and tags but hardly in their fields, so one shape reads them all.
type Event struct {
	wrapper
	Kind Kind `json:"kind"`
	// IsV03JSON is set if the event named its own kind, as 0.3 does over JSON-RPC.
	IsV03JSON bool `json:"-"`
	// Wrapped is set if it came inside a member that names its kind.
	Wrapped bool `json:"-"`

	// ID is that of the task that the event is about. All but a task call it TaskID in JSON.
	ID        string     `json:"id"`
	TaskID    string     `json:"taskId"`
	ContextID string     `json:"contextId"`
	Status    *Status    `json:"status"`
	Artifacts []Artifact `json:"artifacts"`
	Artifact  *Artifact  `json:"artifact"`
	Append    bool       `json:"append"`
	Parts     []Part     `json:"parts"`
	// Content is the name for a message's Parts in 0.3 over REST.
	Content []Part `json:"content"`

	// source is the JSON that the event came in, if it came as JSON.
	source []byte
	// sdkTask is the task that it was converted from, if it was.
	sdkTask *a2a.Task
}

// wrapper is the object around an event that has no kind of its own. The reply to GetTask has neither.
type wrapper struct {
	Task           *Event `json:"task"`
	Message        *Event `json:"message"`
	StatusUpdate   *Event `json:"statusUpdate"`
	ArtifactUpdate *Event `json:"artifactUpdate"`
	// Error is how a REST stream fails after its head has gone out.
	Error json.RawMessage `json:"error"`
}

// Status is where a task stands.
type Status struct {
	State   string `json:"state"`
	Message *Event `json:"message"`
}

// Artifact is a task's output, or a piece of it.
type Artifact struct {
	ID    string `json:"artifactId"`
	Parts []Part `json:"parts"`
}

// unwrap returns the event inside any wrapper, with its Kind and ID set.
func (e *Event) unwrap(source []byte) (*Event, error) {
	inner := cmp.Or(e.Task, e.Message, e.StatusUpdate, e.ArtifactUpdate, e)
	switch {
	case len(e.Error) > 0 && string(e.Error) != "null":
		return nil, arms.Fail(arms.RPCError, source, "the agent sent an error")
	case inner == e:
		e.Kind, e.IsV03JSON = cmp.Or(e.Kind, Task), e.Kind != ""
	case inner == e.Task:
		inner.Kind = Task
	case inner == e.Message:
		inner.Kind = Message
	case inner == e.StatusUpdate:
		inner.Kind = StatusUpdate
	default:
		inner.Kind = ArtifactUpdate
	}
	inner.ID, inner.Wrapped, inner.source = cmp.Or(inner.TaskID, inner.ID), inner != e, source
	return inner, nil
}

// The states that only A2A has.
const (
	Rejected     arms.State = "rejected"
	AuthRequired arms.State = "auth_required"
	// Unknown is "unknown" in 0.3's JSON, and the unspecified state of a protobuf, which its JSON form leaves out.
	Unknown arms.State = "unknown"
)

var states = func() map[string]arms.State {
	names := map[string]arms.State{
		"cancelled": arms.Canceled, "TASK_STATE_CANCELLED": arms.Canceled, "TASK_STATE_UNSPECIFIED": Unknown,
		"": Unknown,
	}
	for _, state := range []arms.State{
		arms.Submitted, arms.Working, arms.Completed, arms.Failed, arms.Canceled, arms.InputRequired,
		Rejected, AuthRequired, Unknown,
	} {
		names[string(state)], names["TASK_STATE_"+strings.ToUpper(string(state))] = state, state
	}
	return names
}()

// State returns the task's state. It is empty if the event has none, or one that A2A does not define.
func (e *Event) State() arms.State {
	if e.Status == nil {
		return ""
	}
	if state, known := states[e.Status.State]; known {
		return state
	}
	return states[strings.ReplaceAll(strings.ToLower(e.Status.State), "-", "_")]
}

// Final reports whether the task has ended.
func (e *Event) Final() bool {
	state := e.State()
	return state == arms.Completed || state == arms.Failed || state == arms.Canceled || state == Rejected
}

// AtRest reports whether the task has ended or waits for its client.
func (e *Event) AtRest() bool {
	return e.Final() || e.State() == arms.InputRequired || e.State() == AuthRequired
}

// OwnParts returns the parts of a message.
func (e *Event) OwnParts() []Part {
	if len(e.Parts) > 0 {
		return e.Parts
	}
	return e.Content
}

// Text returns what a message says. The event may be nil.
func (e *Event) Text() string {
	if e == nil {
		return ""
	}
	return joinParts(e.OwnParts())
}

// evidence returns the JSON that the event came in, or else its telling detail.
func (e *Event) evidence(detail string) []byte {
	if e.source == nil {
		return []byte(detail)
	}
	return e.source
}

// Details are the fields that a load does not need. Reading them costs, as a task's history repeats the payload.
type Details struct {
	Envelope
	History  []HistoryMessage `json:"history"`
	Metadata json.RawMessage  `json:"metadata"`
	Status   struct {
		Message   json.RawMessage `json:"message"`
		Timestamp string          `json:"timestamp"`
	} `json:"status"`
}

// Envelope names a message and its sender.
type Envelope struct {
	MessageID string `json:"messageId"`
	Role      string `json:"role"`
}

// FromAgent reports whether the agent sent the message.
func (e Envelope) FromAgent() bool { return e.Role == "agent" || e.Role == "ROLE_AGENT" }

// HistoryMessage is a message in a task's history.
type HistoryMessage struct {
	Envelope
	Event
}

// wrappedDetails finds Details inside a JSON-RPC result, inside a wrapper, or bare.
type wrappedDetails struct {
	Details
	Result, Task, Message *wrappedDetails
}

// Details reads the event's JSON again. Of an event from the SDK, it returns only the history.
func (e *Event) Details() Details {
	if e.sdkTask != nil {
		return Details{History: historyFromSDK(e.sdkTask.History)}
	}
	found := &wrappedDetails{}
	_ = json.Unmarshal(e.source, found) // a field of another type stays empty
	found = cmp.Or(found.Result, found)
	return cmp.Or(found.Task, found.Message, found).Details
}
