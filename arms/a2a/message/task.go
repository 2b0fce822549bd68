package message

import (
	"slices"
	"strings"

	"wirecost/arms"
)

// TaskState puts a task together from its events. The zero value takes the task that the first event names.
//
// The result is the content of the task's artifacts, in the order in which they first came. An update replaces the
// artifact that has its id, or extends it. Only a final state ends a task: a message inside it does not. A message
// that comes in place of a task is itself the result.
type TaskState struct {
	ID string
	// Whole asks for Update.Whole, which costs a second reading of the last event.
	Whole bool
	// Pushed says that the events are notifications, which may leave out artifacts that the task has.
	Pushed bool
	// Turns says that the task is part of a conversation, in which a question is the result of a turn.
	Turns bool

	artifacts []Artifact
	// messages holds what the agent has said inside the task, and is kept only for Whole.
	messages []Part
}

// HasArtifacts reports whether the events so far have brought any.
func (t *TaskState) HasArtifacts() bool { return len(t.artifacts) > 0 }

// Apply takes the next event and returns the task's state. Only the update that completes the task has a result.
func (t *TaskState) Apply(e *Event) (arms.Update, error) {
	if e.Status == nil && e.Artifact == nil {
		return t.applyMessage(e)
	}
	if err := t.claim(e); err != nil {
		return arms.Update{}, err
	}
	if e.Artifact != nil {
		t.applyArtifact(*e.Artifact, e.Append)
		return arms.Update{JobID: t.ID}, nil
	}
	if len(e.Artifacts) > 0 {
		t.artifacts = e.Artifacts
	}

	if t.Turns && e.State() == arms.InputRequired {
		if e.Status.Message != nil {
			t.artifacts = nil // the question is what this turn says
		}
		return t.complete(e), nil
	}
	switch state := e.State(); state {
	case arms.Submitted, arms.Working:
		return arms.Update{JobID: t.ID, State: state}, nil
	case Unknown: // the agent cannot tell yet, so the task has not ended
		return arms.Update{JobID: t.ID, State: arms.Working}, nil
	case arms.Completed:
		return t.complete(e), nil
	case "":
		return arms.Update{}, arms.Fail(arms.Malformed, e.evidence(e.Status.State), "a state that A2A does not define")
	default:
		name := strings.ReplaceAll(string(state), "_", "-")
		return arms.Update{}, arms.Fail(arms.JobFailed, e.evidence(e.Status.Message.Text()), "the task's state is %s",
			name)
	}
}

// claim makes sure that an event is about this task.
func (t *TaskState) claim(e *Event) error {
	switch {
	case e.ID == "":
		return arms.Fail(arms.Malformed, e.source, "a task without an id")
	case t.ID == "":
		t.ID = e.ID
	case t.ID != e.ID:
		return arms.Fail(arms.WrongID, e.evidence(e.ID), "an event of another task than %q", t.ID)
	}
	return nil
}

func (t *TaskState) applyMessage(e *Event) (arms.Update, error) {
	parts := e.OwnParts()
	switch {
	case len(parts) == 0:
		return arms.Update{}, arms.Fail(arms.Malformed, e.source, "not a task, a message or an update")
	case t.ID == "" && !t.Pushed:
		update := arms.Update{State: arms.Completed, Result: joinParts(parts)}
		if t.Whole {
			update.Whole = Readable(parts)
		}
		return update, nil
	case t.Whole:
		t.messages = append(t.messages, parts...)
	}
	return arms.Update{JobID: t.ID}, nil
}

func (t *TaskState) applyArtifact(next Artifact, extends bool) {
	switch at := slices.IndexFunc(t.artifacts, func(known Artifact) bool { return known.ID == next.ID }); {
	case at < 0:
		t.artifacts = append(t.artifacts, next)
	case extends:
		t.artifacts[at].Parts = append(t.artifacts[at].Parts, next.Parts...)
	default:
		t.artifacts[at] = next
	}
}

// complete returns the result. A status message is a remark on the task and not its result, but some agents make no
// artifact and answer there. It therefore stands in for the result once it is certain that there is nothing else.
func (t *TaskState) complete(last *Event) arms.Update {
	update := arms.Update{JobID: t.ID, State: arms.Completed}
	artifacts := t.artifacts
	switch {
	case len(artifacts) > 0:
	case t.Pushed: // an empty result makes the harness fetch the task
		return update
	case last.Status.Message != nil:
		artifacts = []Artifact{{Parts: last.Status.Message.OwnParts()}}
	}
	for _, artifact := range artifacts {
		update.Result += joinParts(artifact.Parts)
	}
	if t.Whole {
		var texts []string
		for _, artifact := range append(slices.Clip(artifacts), Artifact{Parts: t.messages}) {
			texts = append(texts, Readable(artifact.Parts))
		}
		for _, said := range last.Details().History {
			if said.FromAgent() {
				texts = append(texts, Readable(said.OwnParts()))
			}
		}
		update.Whole = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
	}
	return update
}
