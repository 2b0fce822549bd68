package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

// The kinds of Event.
const (
	Task           = "task"
	Message        = "message"
	StatusUpdate   = "status-update"
	ArtifactUpdate = "artifact-update"
)

// The states that only A2A has.
const (
	rejected     arms.State = "rejected"
	authRequired arms.State = "auth_required"
)

// Event is a task, a message or an update, from any version and binding.
type Event struct {
	Kind      string `json:"kind"`
	ID        string `json:"id"`
	TaskID    string `json:"taskId"`
	ContextID string `json:"contextId"`
	Status    struct {
		State     string          `json:"state"`
		Message   json.RawMessage `json:"message"`
		Timestamp string          `json:"timestamp"`
	} `json:"status"`
	Artifacts []content         `json:"artifacts"`
	History   []json.RawMessage `json:"history"`
	Metadata  json.RawMessage   `json:"metadata"`
	content

	// Kinded is set if the event came in the form of 0.3 over JSON-RPC.
	Kinded bool `json:"-"`
}

type content struct {
	Parts []part `json:"parts,omitempty"`
	// Content is the name for Parts in 0.3 over REST.
	Content []part `json:"content,omitempty"`
}

type part struct {
	Kind string          `json:"kind,omitempty"`
	Text *string         `json:"text,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// ReadEvent reads an event in either form: with a kind, or wrapped in a member that names it.
func ReadEvent(data []byte) (Event, error) {
	var outer struct {
		Event
		Task, Message, StatusUpdate, ArtifactUpdate *Event
	}
	if err := json.Unmarshal(data, &outer); err != nil {
		return Event{}, probe.Unreadable("not a task, a message or an update")
	}
	event := outer.Event
	event.Kinded = event.Kind != ""
	if !event.Kinded {
		event.Kind = Task // the reply to GetTask and CancelTask has no wrapper
	}
	for kind, inner := range map[string]*Event{Task: outer.Task, Message: outer.Message, StatusUpdate: outer.StatusUpdate, ArtifactUpdate: outer.ArtifactUpdate} {
		if inner != nil {
			event = *inner
			event.Kind = kind
		}
	}
	event.ID = cmp.Or(event.ID, event.TaskID)
	hasState := event.Settled() || event.State() == arms.Submitted || event.State() == arms.Working
	switch {
	case event.Kind == Message && len(event.Parts)+len(event.Content) > 0:
	case event.Kind == ArtifactUpdate && event.ID != "":
	case (event.Kind == Task || event.Kind == StatusUpdate) && event.ID != "" && hasState:
	default:
		return Event{}, probe.Unreadable("not a message, nor a task with an id and a known state")
	}
	return event, nil
}

// State returns the task's state in the harness's words, or nothing.
func (e Event) State() arms.State {
	name := strings.ToLower(strings.TrimPrefix(e.Status.State, "TASK_STATE_"))
	return arms.State(strings.NewReplacer("-", "_", "cancelled", "canceled").Replace(name))
}

// Final reports whether the task has ended.
func (e Event) Final() bool {
	return slices.Contains([]arms.State{arms.Completed, arms.Failed, arms.Canceled, rejected}, e.State())
}

// Settled reports whether the task has ended or waits for its client.
func (e Event) Settled() bool {
	return e.Final() || e.State() == arms.InputRequired || e.State() == authRequired
}

// Text returns the text of a message, or of a task's artifacts.
func (e Event) Text() string {
	var text strings.Builder
	for _, c := range append([]content{e.content}, e.Artifacts...) {
		for _, p := range slices.Concat(c.Parts, c.Content) {
			if p.Text != nil {
				text.WriteString(*p.Text)
			}
		}
	}
	return text.String()
}
