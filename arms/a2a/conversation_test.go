package a2a_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
)

// turn takes one turn of a conversation with a foreign agent, and returns what the agent said.
func turn(t *testing.T, rig *armtest.Rig, talk *arms.Conversation, mode arms.Mode) string {
	t.Helper()
	op := rig.Op(hello)
	op.Conversation, op.Call = talk, &arms.Call{Action: arms.ActionCall, Input: []byte(`"say {{text}}"`)}
	target := rig.Target
	target.Exact = false
	outcome := target.Perform(op, mode, rig.Poll)
	if outcome.Failure != nil {
		t.Fatalf("%s: %v", mode, outcome.Failure)
	}
	return outcome.Result
}

func TestTurnsShareOneContext(t *testing.T) {
	url := sdkServer(t, func(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
		return func(yield func(sdk.Event, error) bool) {
			_ = yield(sdk.NewSubmittedTask(call, call.Message), nil) &&
				yield(sdk.NewArtifactEvent(call, sdk.NewTextPart(call.Message.Parts[0].Text()+call.ContextID)), nil) &&
				yield(sdk.NewStatusUpdateEvent(call, sdk.TaskStateCompleted, nil), nil)
		}
	})
	eachInterface(t, []string{"client=wire", "client=sdk"}, func(t *testing.T, words string) {
		rig := start(t, words+",url="+url)
		for _, mode := range arms.Modes() {
			talk := &arms.Conversation{}
			first, second := turn(t, rig, talk, mode), turn(t, rig, talk, mode)
			if first != "say hello"+talk.ID || second != first || turn(t, rig, &arms.Conversation{}, mode) == first {
				t.Errorf("%s: in the context %q the agent said %q and %q", mode, talk.ID, first, second)
			}
		}
	})
}

func TestAQuestionEndsATurnAndKeepsItsTask(t *testing.T) {
	url := sdkServer(t, func(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
		return func(yield func(sdk.Event, error) bool) {
			task := call.StoredTask
			if task == nil {
				task = sdk.NewSubmittedTask(call, call.Message)
			}
			heard := 0
			for _, said := range task.History {
				if said.Role == sdk.MessageRoleUser {
					heard++
				}
			}
			question := sdk.NewMessageForTask(sdk.MessageRoleAgent, call, sdk.NewTextPart(fmt.Sprint("turn ", heard)))
			_ = (call.StoredTask != nil || yield(task, nil)) &&
				yield(sdk.NewStatusUpdateEvent(call, sdk.TaskStateInputRequired, question), nil)
		}
	})
	eachInterface(t, []string{"client=wire", "client=sdk"}, func(t *testing.T, words string) {
		rig := start(t, words+",url="+url)
		for _, mode := range []arms.Mode{arms.Blocking, arms.Streaming} {
			talk := &arms.Conversation{}
			for i := range 3 {
				if got := turn(t, rig, talk, mode); got != fmt.Sprint("turn ", i+1) {
					t.Errorf("%s: turn %d got %q", mode, i+1, got)
				}
			}
		}
	})
}

func TestBuiltInAgentKeepsTheContext(t *testing.T) {
	for _, variant := range []string{"", "reply=message", "store=lean", "store=disk"} {
		rig, talk := start(t, variant), &arms.Conversation{}
		turn(t, rig, talk, arms.Blocking)
		rig.Transcript()
		if got := turn(t, rig, talk, arms.Blocking); got != "processed:say hello:9" {
			t.Errorf("%s: got %q", variant, got)
		}
		if said := rig.Transcript(); strings.Count(said, `"contextId":"`+talk.ID+`"`) < 2 {
			t.Errorf("%s: the context %q is not in both the request and the reply:\n%s", variant, talk.ID, said)
		}
	}
}
