package message

import (
	"strings"

	"wirecost/arms"
)

// TaskState follows the events of one task. The zero value takes the task that the first event names.
type TaskState struct {
	ID string
	// HasResult is set once an artifact has brought some text.
	HasResult  bool
	artifactID string
}

// Apply returns what an event changes. The result is the text of all artifacts or, if a task completes without any,
// that of its last status message.
func (t *TaskState) Apply(e *Event) (arms.Update, error) {
	if e.Status == nil && e.Artifact == nil {
		if len(e.Parts)+len(e.Content) == 0 {
			return arms.Update{}, arms.Fail(arms.Malformed, e.source, "not a task, a message or an update")
		}
		return t.complete(arms.Update{JobID: t.ID}, e), nil
	}

	switch {
	case e.ID == "":
		return arms.Update{}, arms.Fail(arms.Malformed, e.source, "a task without an id")
	case t.ID == "":
		t.ID = e.ID
	case t.ID != e.ID:
		return arms.Update{}, arms.Fail(arms.WrongID, e.source, "news of the task %.80q in place of %.80q", e.ID, t.ID)
	}
	update := arms.Update{JobID: t.ID}
	if e.Artifact != nil {
		update.Result = joinParts(e.Artifact.Parts)
		update.Append = e.Append || (t.HasResult && e.Artifact.ID != t.artifactID)
		t.artifactID, t.HasResult = e.Artifact.ID, t.HasResult || update.Result != ""
		return update, nil
	}
	for _, whole := range e.Artifacts {
		update.Result += joinParts(whole.Parts)
		t.artifactID, t.HasResult = whole.ID, t.HasResult || update.Result != ""
	}

	switch update.State = e.State(); update.State {
	case arms.Submitted, arms.Working:
		return update, nil
	case arms.Completed:
		return t.complete(update, e.Status.Message), nil
	case "":
		return arms.Update{}, arms.Fail(arms.Malformed, e.source, "a task in the unknown state %.80q", e.Status.State)
	}
	evidence := e.source
	if evidence == nil {
		evidence = []byte(e.Status.Message.Text())
	}
	state := strings.ReplaceAll(string(update.State), "_", "-")
	return arms.Update{}, arms.Fail(arms.JobFailed, evidence, "the task's state is %s", state)
}

func (t *TaskState) complete(update arms.Update, lastMessage *Event) arms.Update {
	update.State = arms.Completed
	if !t.HasResult {
		update.Result = lastMessage.Text()
	}
	return update
}
