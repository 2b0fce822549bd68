package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"wirecost/workloads"
)

// errAsked ends an execution that needs an answer.
var errAsked = errors.New("the job has a question")

// executor turns the work function's progress into a task's events.
type executor struct {
	work        func(context.Context, workloads.Job, workloads.Observer) (string, error)
	bareMessage bool
	// chunks says that a step is a piece of an artifact, and no change of status.
	chunks bool
}

func (e *executor) Execute(ctx context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		first := call.Message
		if call.StoredTask != nil {
			first = call.StoredTask.History[0]
		}
		job, err := readJob(first)
		switch {
		case err != nil:
			yield(nil, fmt.Errorf("%w: %w", a2a.ErrInvalidParams, err))
		case !e.bareMessage:
			open := true
			e.runTask(ctx, call, job, func(event a2a.Event) { open = open && yield(event, nil) })
		case job.Ask:
			yield(nil, fmt.Errorf("%w: an agent without tasks cannot ask a question", a2a.ErrUnsupportedOperation))
		default:
			result, err := e.work(ctx, job, workloads.Observer{})
			reply := a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(result))
			reply.ContextID = call.ContextID
			yield(reply, err)
		}
	}
}

// runTask follows the SDK's pattern for a question: the execution ends with it,
// and the answer starts another, which finds the job in the task's history.
func (e *executor) runTask(ctx context.Context, call *a2asrv.ExecutorContext, job workloads.Job, emit func(a2a.Event)) {
	report := func(state a2a.TaskState) { emit(a2a.NewStatusUpdateEvent(call, state, nil)) }
	explain := func(state a2a.TaskState, text string) {
		emit(a2a.NewStatusUpdateEvent(call, state,
			a2a.NewMessageForTask(a2a.MessageRoleAgent, call, a2a.NewTextPart(text))))
	}
	if call.StoredTask == nil {
		emit(a2a.NewSubmittedTask(call, call.Message))
		report(a2a.TaskStateWorking)
	} else {
		emit(resumed(*call.StoredTask))
	}

	artifact := func(text string, appended bool) {
		event := a2a.NewArtifactEvent(call, a2a.NewTextPart(text))
		if e.chunks {
			event.Artifact.ID, event.Append = "result", appended
		}
		emit(event)
	}

	result, err := e.work(ctx, job, workloads.Observer{
		Progress: func(step int) {
			if e.chunks {
				artifact("chunk", step > 1)
			} else {
				report(a2a.TaskStateWorking)
			}
		},
		Ask: func(context.Context, string) (string, error) {
			if call.StoredTask == nil {
				return "", errAsked
			}
			return readText(call.Message)
		},
	})
	switch {
	case ctx.Err() != nil: // Cancel has sent the final state
	case errors.Is(err, errAsked):
		explain(a2a.TaskStateInputRequired, workloads.Question)
	case err != nil:
		explain(a2a.TaskStateFailed, err.Error())
	default:
		artifact(result, false)
		report(a2a.TaskStateCompleted)
	}
}

// resumed is the whole task at work again, since every stream must open with
// one. The question goes into the history, before its answer.
func resumed(task a2a.Task) *a2a.Task {
	if question := task.Status.Message; question != nil {
		task.History = slices.Insert(slices.Clone(task.History), len(task.History)-1, question)
	}
	task.Status = a2a.TaskStatus{State: a2a.TaskStateWorking,
		Timestamp: new(time.Now().UTC().Truncate(time.Millisecond))}
	return &task
}

// Cancel's event ends the execution, and with it the context of the work.
func (*executor) Cancel(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewStatusUpdateEvent(call, a2a.TaskStateCanceled, nil), nil)
	}
}

func readJob(message *a2a.Message) (job workloads.Job, err error) {
	if len(message.Metadata) > 0 {
		arguments, err := json.Marshal(message.Metadata)
		if err == nil {
			err = json.Unmarshal(arguments, &job)
		}
		if err != nil {
			return job, errors.New("in the metadata, work_ms and steps must be whole numbers and ask a boolean")
		}
	}
	if job.Text, err = readText(message); err != nil {
		return job, err
	}
	return job, job.Validate()
}

func readText(message *a2a.Message) (string, error) {
	if first := message.Parts[0]; first != nil {
		switch content := first.Content.(type) {
		case a2a.Text:
			return string(content), nil
		case a2a.Raw:
			return string(content), nil
		case a2a.Data:
			fields, _ := content.Value.(map[string]any)
			if text, ok := fields["text"].(string); ok {
				return text, nil
			}
		}
	}
	return "", errors.New(`the first part must be text, a file's bytes, or data with a string "text"`)
}
