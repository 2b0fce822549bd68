package a2a_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"wirecost/arms"
	"wirecost/workloads"
)

func chunk(artifact, text string, extends bool) string {
	return fmt.Sprintf(`{"artifactUpdate":{"taskId":"t","append":%t,`+
		`"artifact":{"artifactId":%q,"parts":[{"text":%q}]}}}`,
		extends, artifact, text)
}

func statusUpdate(state, text string) string {
	return fmt.Sprintf(`{"statusUpdate":{"taskId":"t","status":{"state":%q,"message":{"parts":[{"text":%q}]}}}}`,
		"TASK_STATE_"+state, text)
}

func completedWith(members string) string {
	return `{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},` + members + `}}`
}

func TestAStreamIsPutTogetherIntoItsTask(t *testing.T) {
	const remark = `{"message":{"taskId":"t","parts":[{"text":"remark"}]}}`
	opening, end := task("WORKING"), statusUpdate("COMPLETED", "Done.")
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"interleaved": {[]string{
			opening, chunk("a", "1", false), chunk("b", "x", false), chunk("a", "2", true), chunk("b", "y", true), end,
		}, "12xy"},
		"replaced": {[]string{
			opening, chunk("a", "draft", false), chunk("b", "x", false), chunk("a", "1", false), end,
		}, "1x"},
		"replaced by nothing": {[]string{opening, chunk("a", "draft", false), chunk("a", "", false), end}, ""},
		"begun in the task": {[]string{
			`{"task":{"id":"t","status":{"state":"TASK_STATE_WORKING"},` +
				`"artifacts":[{"artifactId":"a","parts":[{"text":"1"}]},{"artifactId":"b","parts":[{"text":"x"}]}]}}`,
			chunk("a", "2", true), end,
		}, "12x"},
		"repeated in a last task": {[]string{
			opening, chunk("a", "1", false), completedWith(`"artifacts":[{"artifactId":"a","parts":[{"text":"12"}]}]`),
		}, "12"},
		"a message inside":      {[]string{opening, remark, chunk("a", "1", false), end}, "1"},
		"a message before":      {[]string{remark, opening, chunk("a", "1", false), end}, "1"},
		"a message alone":       {[]string{remark}, "remark"},
		"an unspecified state":  {[]string{task("UNSPECIFIED"), chunk("a", "1", false), end}, "1"},
		"a remark on its state": {[]string{opening, statusUpdate("WORKING", "Wait."), task("COMPLETED")}, ""},
	} {
		rig := start(t, `input="x",url=`+canned(t, restCard, stream(c.events...)))
		if result, _, err := rig.Run(arms.Streaming, hello); err != nil || result != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, result, err, c.want)
		}
	}
}

func TestExpectIsSoughtInAllThatTheAgentAnswers(t *testing.T) {
	const other = `"artifacts":[{"artifactId":"a","parts":[{"text":"other"}]}]`
	history := func(role string) string { return `"history":[{"role":"` + role + `","parts":[{"text":"hello"}]}]` }
	for _, c := range []struct {
		reply, expect string
		want          arms.Kind
	}{
		{completedWith(history("ROLE_AGENT")), "hello", ""},
		{completedWith(other + "," + history("ROLE_AGENT")), "hello", ""},
		{completedWith(history("ROLE_USER")), "hello", arms.WrongResult},
		{completedWith(`"artifacts":[{"parts":[{"data": {"n": 1, "say": "\u003c"}}]}]`), `"say":"<"`, ""},
		{completedWith(`"artifacts":[{"parts":[{"url":"https://files.example/hello"}]}]`), "hello", ""},
		{stream(task("WORKING"), answer, task("COMPLETED")), "hello", ""},
		{stream(task("WORKING"), statusUpdate("COMPLETED", "hello")), "hello", ""},
		{stream(task("WORKING"), statusUpdate("WORKING", "hello"), task("COMPLETED")), "hello", arms.WrongResult},
		{stream(task("WORKING"), chunk("a", "x", false), statusUpdate("COMPLETED", "hello")), "hello",
			arms.WrongResult},
	} {
		mode := arms.Blocking
		if strings.HasPrefix(c.reply, "data:") {
			mode = arms.Streaming
		}
		_, _, err := start(t, "expect="+c.expect+",url="+canned(t, restCard, c.reply)).Run(mode, hello)
		if kindOf(err) != c.want {
			t.Errorf("%s: got %v, want %q", c.reply, err, c.want)
		}
	}
}

func TestTheHistoryIsReadOnEveryInterface(t *testing.T) {
	url := sdkServer(t, func(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
		return func(yield func(sdk.Event, error) bool) {
			done := sdk.NewSubmittedTask(call, call.Message)
			done.History = append(done.History, sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("the answer")))
			done.Status.State = sdk.TaskStateCompleted
			yield(done, nil)
		}
	})
	eachInterface(t, withBothClients("url="+url), func(t *testing.T, words string) {
		for expect, want := range map[string]arms.Kind{"the answer": "", "hello": arms.WrongResult} {
			if _, _, err := start(t, words+",expect="+expect).Run(arms.Blocking, hello); kindOf(err) != want {
				t.Errorf("expecting %q: %v", expect, err)
			}
		}
	})
}

func TestATaskInAnUnknownStateIsPolledOn(t *testing.T) {
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		var call struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&call)
		state := map[bool]string{true: "completed", false: "unknown"}[call.ID == 3]
		cannedHandler(rpcCard, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"kind":"task","id":"t",`+
			`"status":{"state":%q}}}`, call.ID, state))(w, r)
	})
	if _, counts, err := start(t, `input="x",url=`+url).Run(arms.Polling, hello); err != nil || counts.RoundTrips != 3 {
		t.Errorf("%d round trips, %v", counts.RoundTrips, err)
	}
}

// TestPushTakesEitherCredential has an agent that posts only a remark and a last status, whose message is no result.
func TestPushTakesEitherCredential(t *testing.T) {
	type webhook struct {
		URL, Token     string
		Authentication struct{ Scheme, Credentials string }
	}
	for header, credential := range map[string]func(webhook) string{
		"X-A2A-Notification-Token": func(h webhook) string { return h.Token },
		"Authorization": func(h webhook) string {
			return h.Authentication.Scheme + " " + h.Authentication.Credentials
		},
	} {
		card := strings.Replace(restCard, "streaming", "pushNotifications", 1)
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			var call struct {
				Configuration struct{ TaskPushNotificationConfig webhook }
			}
			if json.NewDecoder(r.Body).Decode(&call) != nil {
				cannedHandler(card, completedWith(`"artifacts":[{"parts":[{"text":"processed:hello:5"}]}]`))(w, r)
				return
			}
			hook := call.Configuration.TaskPushNotificationConfig
			for _, event := range []string{`{"message":{"parts":[{"text":"x"}]}}`, statusUpdate("COMPLETED", "Done.")} {
				fetch(t, http.MethodPost, hook.URL, event, header, credential(hook), "Content-Type",
					"application/a2a+json")
			}
			_, _ = io.WriteString(w, task("WORKING"))
		})
		if result, _, err := start(t, "url="+url).Run(arms.Push, hello); err != nil {
			t.Errorf("%s: got %q, %v", header, result, err)
		}
	}
}

func TestATaskThatIsGivenUpIsCanceled(t *testing.T) {
	url, worker := serve(t, nil)
	client := start(t, "url="+url).Client
	started, err := client.Start(newOp(t, workloads.Job{Text: "x", WorkMS: 3_600_000}), nil)
	check(t, err)
	waitForRunning(t, worker, 1)
	client.(arms.Canceler).Cancel(started.JobID)
	waitForRunning(t, worker, 0)
}
