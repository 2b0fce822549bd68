package check

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

const (
	hardened = "a2a,profile=hardened"
	tasks    = "mcp,tasks=extension"
)

var admit = setHeader("Authorization", "Bearer "+token)

func withoutVersion(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		if r.Header.Get("A2A-Version") == "" {
			f(w, r, call, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// breach is a server that breaks one promise. By default its arm is the hardened agent and its verdict is Fails.
type breach struct {
	id, words string
	fault     fault
	arm       string
	verdict   probe.Verdict
	timeout   time.Duration
}

var breaches = []breach{
	{id: "a2a-01", words: "HTTP 404", fault: on("agent-card", answer(http.StatusNotFound, ""))},
	{id: "a2a-01", words: "unreadable", fault: on("agent-card", answer(http.StatusOK, "<html>"))},
	{id: "a2a-01", words: "lacks skills", fault: on("agent-card", editReply(`"skills"`, `"talents"`))},
	{id: "a2a-01", words: "lacks description, version, defaultInputModes, defaultOutputModes, skills..\\.description",
		fault: on("agent-card", editReply(`"(description|version|default\w+)":`, `"x$1":`))},
	{id: "a2a-01", words: "lacks skills..\\.tags", fault: on("agent-card", editReply(`"tags":`, `"x":`))},
	{id: "a2a-01", words: "lacks supportedInterfaces..\\.protocolVersion",
		fault: on("agent-card", editReply(`"protocolVersion":`, `"x":`))},
	{id: "a2a-01", words: "version may not be a JSON number", fault: on("agent-card", editReply(`"1.0.0"`, `1`))},
	{id: "a2a-02", words: "without an artifactId", fault: editReply(`"artifactId"`, `"x"`)},
	{id: "a2a-02", words: "without a messageId", arm: "a2a,reply=message", fault: editReply(`"messageId"`, `"x"`)},
	{id: "a2a-02", words: "^rest 1.0: .*without the member that names its kind",
		fault: on("^/message:send", editReply(`^{"task":(.*)}`, "$1"))},
	{id: "a2a-02", words: `^rest 1.0: .*the state "completed"`,
		fault: on("^/message:send", editReply("TASK_STATE_COMPLETED", "completed"))},
	{id: "a2a-02", words: "^rest 0.3: .*HTTP 404", fault: on("^/v1/", answer(http.StatusNotFound, ""))},
	{id: "a2a-02", words: "not an absolute",
		fault: on("agent-card", editReply(`"url":"http://[^"]*/"`, `"url":"/rpc"`))},
	{id: "a2a-02", words: "^jsonrpc 0.3: .*in time", fault: on(`"message/send"`, silence), timeout: brief},
	{id: "a2a-03", words: "^rest 0.3: a message with no credential is served", fault: on("^/v1/", admit)},
	{id: "a2a-03", words: "a wrong X-API-Key is served", fault: on("X-Api-Key", admit)},
	{id: "a2a-03", words: "a wrong bearer token is served", fault: on("Bearer not", admit)},
	{id: "a2a-03", words: "listing tasks with no credential is served", fault: on("ListTasks", admit)},
	{id: "a2a-03", words: "a stream with no credential is served", fault: on("SendStreamingMessage", admit)},
	{id: "a2a-03", words: "neither served nor refused", fault: on("X-Api-Key", answer(http.StatusOK, "?")),
		verdict: probe.Untested},
	{id: "a2a-03", words: "not tested on jsonrpc 1.0: .*in time", fault: on("ListTasks", silence),
		verdict: probe.Conditional, timeout: brief},
	{id: "a2a-04", words: "^rest 1.0: .*no credential is served", fault: on("^/extendedAgentCard", admit)},
	{id: "a2a-05", words: "a completed task is later working", fault: laterWorking()},
	{id: "a2a-05", words: "blocking call returns",
		fault: on(`"SendMessage"`, editReply("STATE_COMPLETED", "STATE_WORKING"))},
	{id: "a2a-05", words: "unreadable", fault: on(`"GetTask"`, editReply("TASK_STATE_COMPLETED", "done"))},
	{id: "a2a-05", words: "does not reply while it works", timeout: brief,
		fault: on(`"SendMessage"`, editRequest("returnImmediately", "x"))},
	{id: "a2a-06", words: "does not continue the task", fault: editRequest(`"taskId":"[^"]*",`, "")},
	{id: "a2a-07", words: "gives -32603, not -32002", fault: editReply("-32002", "-32603")},
	{id: "a2a-07", words: "after an accepted cancellation the task is completed",
		fault: editReply("STATE_CANCELED", "STATE_COMPLETED")},
	{id: "a2a-08", words: "page of size 1 holds 2", fault: editRequest(`"pageSize":1`, `"pageSize":9`)},
	{id: "a2a-08", words: "lacks nextPageToken", fault: editReply(`"nextPageToken":""`, `"x":0`)},
	{id: "a2a-08", words: "do not end", fault: editRequest(`"pageToken"`, `"x"`)},
	{id: "a2a-08", words: "gets a task in another", fault: on(`"SendMessage"`, editRequest(`"contextId"`, `"x"`))},
	{id: "a2a-09", words: "^jsonrpc 1.0: .*plain reply", fault: editRequest("SendStreamingMessage", "SendMessage")},
	{id: "a2a-09", words: "^rest 1.0: .*has a message in it", fault: on("^/message:stream",
		editReply(`data: .*"artifactUpdate".*`, `data: {"message":{"parts":[{"text":"x"}]}}`))},
	{id: "a2a-09", words: "opens with a status-update", fault: editReply(`data: .*"task":.*\n`, "")},
	{id: "a2a-09", words: "ends with an artifact-update",
		fault: on("SendStreamingMessage", editReply(`data: .*COMPLETED.*\n`, ""))},
	{id: "a2a-09", words: "stays open", fault: on("SendStreamingMessage", neverClose), timeout: brief},
	{id: "a2a-10", words: "nothing is posted",
		fault: on(`"SendMessage"`, editRequest("taskPushNotificationConfig", "x")), timeout: brief},
	{id: "a2a-10", words: "lack the Authorization", fault: editRequest(`"authentication"`, `"x"`)},
	{id: "a2a-11", words: `^rest 1.0: .*"other:hello`, fault: on("^/message:send", editReply("processed", "other"))},
	{id: "a2a-12", words: "gives -32603, not -32001", fault: editReply("-32001", "-32603")},
	{id: "a2a-12", words: "^rest 1.0: .*without the ErrorInfo", fault: editReply(`"reason"`, `"x"`)},
	{id: "a2a-12", words: "unreadable", fault: on(`"CancelTask"`, answer(http.StatusOK, "{}"))},
	{id: "a2a-version-missing", words: "served as 1.0", fault: on(`"SendMessage"`, setHeader("A2A-Version", "1.0"))},
	{id: "a2a-version-missing", words: "^jsonrpc 1.0: .*gives -32601, not -32009, and one of 0.3 gives -32601",
		fault: editRequest("message/send", "x")},
	{id: "a2a-version-missing", words: "^rest 1.0: .*HTTP 418", fault: withoutVersion(on("message:send",
		answer(http.StatusTeapot, "")))},
	{id: "a2a-version-unknown", words: "99.0 succeeds", fault: on(`99\.0\r`, setHeader("A2A-Version", "1.0"))},
	{id: "a2a-history", words: "GetTask ignores", fault: editRequest(`"historyLength":0`, `"historyLength":5`)},
	{id: "a2a-history", words: "SendMessage ignores", arm: "a2a"},
	{id: "a2a-push-failure", words: "does not tell", fault: on("agent-card", editReply(`HTTP\+JSON`, "other"))},
	{id: "a2a-restart", words: "-32001", arm: "a2a"},

	{id: "job-cancel", words: "work runs on", arm: "http", fault: editRequest(`"cancel"`, `"status"`), timeout: brief},
	{id: "job-cancel", words: "work runs on", arm: tasks,
		fault: on("tasks/cancel", asMethod("tasks/cancel", "tasks/get")), timeout: brief},
	{id: "job-cancel", words: "work runs on", fault: editRequest("CancelTask", "GetTask"), timeout: brief},
	{id: "job-cancel", words: "^plain call: .*work runs on", arm: "mcp", fault: on(`"name":"work"`, outliveClient),
		timeout: brief},
	{id: "job-question", words: "the answer gives -32601", arm: "http",
		fault: editRequest(`"method":"answer"`, `"method":"x"`)},
	{id: "job-question", words: "^plain call: .*asks again", arm: "mcp", fault: editRequest("inputResponses", "x")},
	{id: "job-question", words: "after its answer the job is canceled", arm: tasks,
		fault: editRequest(`"accept"`, `"decline"`)},
	{id: "job-unknown", words: "succeeds", arm: "http",
		fault: editReply(`"error":.*`, `"result":{"job":"x","state":"working"}}`)},
	{id: "job-unknown", words: "not -32602", arm: tasks, fault: editReply("-32602", "-32603")},
	{id: "job-restart", words: "no work is behind it", fault: editReply("STATE_FAILED", "STATE_WORKING"),
		timeout: brief},
}

func TestEachProbeSeesItsPromiseBroken(t *testing.T) {
	t.Parallel()
	// Those that wait in vain wait together, which t.Parallel would not allow on few cores.
	var waiting sync.WaitGroup
	for _, b := range breaches {
		run := func() {
			t.Run(b.id, func(t *testing.T) {
				settings := live.Settings{Timeout: cmp.Or(b.timeout, patient), Only: []string{b.id}}
				want(t, checkThrough(t, cmp.Or(b.arm, hardened), b.fault, settings), b.id,
					cmp.Or(b.verdict, probe.Fails), b.words)
			})
		}
		if b.timeout == 0 {
			run()
		} else {
			waiting.Go(run)
		}
	}
	waiting.Wait()
	for _, id := range IDs() {
		if !slices.ContainsFunc(breaches, func(b breach) bool { return b.id == id && b.verdict == "" }) {
			t.Errorf("no server breaks %s", id)
		}
	}
}

func TestAFailedPushThatShowsHolds(t *testing.T) {
	t.Parallel()
	tell := on(`GetTask|tasks/`, editReply(`"contextId":("[^"]*"),("history"|"status"|"kind")`,
		`"contextId":$1,"metadata":{"webhook":"refused"},$2`))
	address := serve(t, "a2a", tell)
	result := checkThrough(t, "a2a,binding=jsonrpc,version=1.0,url="+address, nil,
		live.Settings{Timeout: patient, Only: []string{"a2a-push-failure"}})
	want(t, result, "a2a-push-failure", probe.Holds, "tells of the failed delivery")
}

func TestAnAgentThatAlwaysWaitsIsCaughtByItsOrdinaryJob(t *testing.T) {
	t.Parallel()
	settings := live.Settings{Timeout: patient, Only: []string{"a2a-05"}}
	waits := editRequest(`("parts":\[[^]]*\])(.*)"returnImmediately"`, `$1,"metadata":{"work_ms":1000}$2"x"`)
	result := checkThrough(t, "a2a,binding=jsonrpc,version=1.0,url="+serve(t, "a2a", waits), nil, settings)
	want(t, result, "a2a-05", probe.Fails, "waits for the task's end")
}

func TestWithoutAVerdictThereIsNoPass(t *testing.T) {
	t.Parallel()
	locked := "a2a,url=" + serve(t, hardened, nil)
	for _, c := range []struct {
		arm      string
		only     []string
		untested bool
	}{
		{locked, nil, true},
		{locked, []string{"a2a-01"}, false},
		{locked + ",token=" + token, []string{"a2a-01", "a2a-02", "a2a-06"}, false},
		{"mcp,call=work,input={text: x},url=" + serve(t, "mcp", nil), nil, true},
		{"http", []string{"a2a-03"}, true},
	} {
		err := checkThrough(t, c.arm, nil, live.Settings{Timeout: patient, Only: c.only}).Err()
		if errors.Is(err, probe.ErrUntested) != c.untested || (err == nil) == c.untested {
			t.Errorf("%s %v: %v", c.arm, c.only, err)
		}
	}
}

func TestAnAgentThatAProbeBringsDownIsBlamedOnce(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	address := serve(t, "a2a", func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		if strings.Contains(call, "NoSuchMethod") || down.Load() {
			down.Store(true)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	settings := live.Settings{Timeout: patient, Only: []string{"a2a-12", "a2a-history"}}
	result := checkThrough(t, "a2a,binding=jsonrpc,version=1.0,url="+address, nil, settings)
	want(t, result, "a2a-12", probe.Fails, "no longer answers")
	want(t, result, "a2a-history", probe.Untested, "since a2a-12")
}
