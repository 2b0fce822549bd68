package message

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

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

// Part is a piece of a message or an artifact.
type Part struct {
	Kind      string          `json:"kind,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	Raw       []byte          `json:"raw,omitempty"`
	MediaType string          `json:"mediaType,omitempty"`
	File      *File           `json:"file,omitempty"`
}

// File is a file part's content in 0.3, which JSON-RPC and REST name differently.
// The SDKs put base64 inside protobuf's bytes, so that REST has it twice over.
type File struct {
	Bytes         []byte `json:"bytes,omitempty"`
	FileWithBytes []byte `json:"fileWithBytes,omitempty"`
	MimeType      string `json:"mimeType,omitempty"`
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
	inner.ID, inner.source = cmp.Or(inner.TaskID, inner.ID), source
	return inner, nil
}

// The states that only A2A has.
const (
	Rejected     arms.State = "rejected"
	AuthRequired arms.State = "auth_required"
)

var states = func() map[string]arms.State {
	names := map[string]arms.State{"cancelled": arms.Canceled, "TASK_STATE_CANCELLED": arms.Canceled}
	for _, state := range []arms.State{
		arms.Submitted, arms.Working, arms.Completed, arms.Failed, arms.Canceled, arms.InputRequired,
		Rejected, AuthRequired,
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

// Settled reports whether the task has ended or waits for its client.
func (e *Event) Settled() bool {
	return e.Final() || e.State() == arms.InputRequired || e.State() == AuthRequired
}

// Text returns what a message says, or a task's artifacts. The event may be nil.
func (e *Event) Text() string {
	if e == nil {
		return ""
	}
	text := joinParts(e.Parts) + joinParts(e.Content)
	for _, artifact := range e.Artifacts {
		text += joinParts(artifact.Parts)
	}
	return text
}

// joinParts reads data as its JSON and a file as its bytes.
func joinParts(parts []Part) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		switch {
		case p.Text != nil:
			texts[i] = *p.Text
		case p.File != nil:
			inner, _ := base64.StdEncoding.AppendDecode(nil, p.File.FileWithBytes) // if not base64, the result is wrong
			texts[i] = string(p.File.Bytes) + string(inner)
		default:
			texts[i] = string(p.Data) + string(p.Raw)
		}
	}
	return strings.Join(texts, "")
}

// Details are the fields of a task that a load does not need. Reading them costs, as the history repeats the payload.
type Details struct {
	History  []Event         `json:"history"`
	Metadata json.RawMessage `json:"metadata"`
	Status   struct {
		Message   json.RawMessage `json:"message"`
		Timestamp string          `json:"timestamp"`
	} `json:"status"`
}

// Details reads the task's JSON again.
func (e *Event) Details() Details {
	var outer struct {
		Details
		Task *Details `json:"task"`
	}
	_ = json.Unmarshal(e.source, &outer) // a field of another type stays empty
	return *cmp.Or(outer.Task, &outer.Details)
}
