package a2a

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"wirecost/arms"
)

// event is anything that an agent says: a task, a message, a status update or
// an artifact update. The versions and bindings differ in their wrappers and
// tags but hardly in their fields, so one shape reads them all.
type event struct {
	// At most one wrapper is set. JSON-RPC in 0.3 and GetTask use none.
	Task           *event `json:"task"`
	Message        *event `json:"message"`
	StatusUpdate   *event `json:"statusUpdate"`
	ArtifactUpdate *event `json:"artifactUpdate"`
	// Error is how a REST stream fails after its head has gone out.
	Error json.RawMessage `json:"error"`

	ID        string      `json:"id"`
	TaskID    string      `json:"taskId"`
	Status    *taskStatus `json:"status"`
	Artifacts []artifact  `json:"artifacts"`
	Artifact  *artifact   `json:"artifact"`
	Append    bool        `json:"append"`
	Parts     []part      `json:"parts"`
	Content   []part      `json:"content"` // a message's parts over REST in 0.3
}

type taskStatus struct {
	State   string `json:"state"`
	Message *event `json:"message"`
}

type artifact struct {
	ID    string `json:"artifactId"`
	Parts []part `json:"parts"`
}

// part is also what a request carries.
type part struct {
	Kind      string          `json:"kind,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	Raw       []byte          `json:"raw,omitempty"`
	MediaType string          `json:"mediaType,omitempty"`
	File      *file           `json:"file,omitempty"`
}

// file is a file part's content in 0.3, which JSON-RPC and REST name differently.
// The SDKs put base64 inside protobuf's bytes, so that REST has it twice over.
type file struct {
	Bytes         []byte `json:"bytes,omitempty"`
	FileWithBytes []byte `json:"fileWithBytes,omitempty"`
	MimeType      string `json:"mimeType,omitempty"`
}

func (e *event) unwrap() *event {
	return cmp.Or(e.Task, e.Message, e.StatusUpdate, e.ArtifactUpdate, e)
}

func (e *event) task() string { return cmp.Or(e.TaskID, e.ID) }

// text returns what a message says. The message may be nil.
func (e *event) text() string {
	if e == nil {
		return ""
	}
	return joinParts(e.Parts) + joinParts(e.Content)
}

// joinParts reads data as its JSON and a file as its bytes.
func joinParts(parts []part) string {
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

// story follows the events of one task.
type story struct {
	taskID, artifactID string
	hasResult          bool
}

// next translates an event. The result is the text of all artifacts or, if a
// task completes without any, that of its last status message.
func (s *story) next(e *event, message []byte) (arms.Update, error) {
	if len(e.Error) > 0 && string(e.Error) != "null" {
		return arms.Update{}, arms.Fail(arms.RPCError, message, "the agent sent an error")
	}
	e = e.unwrap()
	if e.Status == nil && e.Artifact == nil {
		if len(e.Parts)+len(e.Content) == 0 {
			return arms.Update{}, arms.Fail(arms.Malformed, message, "not a task, a message or an update")
		}
		return s.complete(arms.Update{JobID: s.taskID}, e), nil
	}

	switch id := e.task(); {
	case id == "":
		return arms.Update{}, arms.Fail(arms.Malformed, message, "a task without an id")
	case s.taskID == "":
		s.taskID = id
	case s.taskID != id:
		return arms.Update{}, arms.Fail(arms.WrongID, message, "news of the task %.80q in place of %.80q", id, s.taskID)
	}
	update := arms.Update{JobID: s.taskID}
	if e.Artifact != nil {
		update.Result = joinParts(e.Artifact.Parts)
		update.Append = e.Append || (s.hasResult && e.Artifact.ID != s.artifactID)
		s.artifactID, s.hasResult = e.Artifact.ID, s.hasResult || update.Result != ""
		return update, nil
	}
	for _, whole := range e.Artifacts {
		update.Result += joinParts(whole.Parts)
		s.artifactID, s.hasResult = whole.ID, s.hasResult || update.Result != ""
	}

	switch state := stateName(e.Status.State); state {
	case "submitted", "working":
		update.State = arms.State(state)
		return update, nil
	case "completed":
		return s.complete(update, e.Status.Message), nil
	case "failed", "rejected", "canceled", "cancelled", "input-required", "auth-required":
		if message == nil {
			message = []byte(e.Status.Message.text())
		}
		return arms.Update{}, arms.Fail(arms.JobFailed, message, "the task's state is %s", state)
	}
	return arms.Update{}, arms.Fail(arms.Malformed, message, "a task in the unknown state %.80q", e.Status.State)
}

func (s *story) complete(update arms.Update, lastWord *event) arms.Update {
	update.State = arms.Completed
	if !s.hasResult {
		update.Result = lastWord.text()
	}
	return update
}

// stateName turns TASK_STATE_INPUT_REQUIRED into input-required, as 0.3 spells it.
func stateName(state string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(state, "TASK_STATE_")), "_", "-")
}
