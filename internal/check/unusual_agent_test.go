package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"wirecost/internal/check/probe"
)

// unusualAgent is an A2A agent that shares no code with the built-in one and takes each liberty that the
// specification gives:
//
//   - Its card is behind a redirect, names localhost, and requires an extension.
//   - It refuses a credential with a JSON-RPC code of its own, and a cookie is as good as the credential.
//   - Its errors are those of 1.0.0, and over REST they are long. Its task ids are no UUIDs.
//   - Its tasks have no timestamps and answer with data. Its list ends in an empty page.
//   - It answers the reply to a question with a message, and only tries to cancel.
//   - It tests a webhook before it posts, and posts twice.
//   - Under 0.3 it never blocks, says "unknown", opens a stream with a message and posts without Authorization.
type unusualAgent struct {
	// These liberties hide part of the agent from the probes.
	noContexts, dropsTasks bool

	mu    sync.Mutex
	tasks []*unusualTask
}

type unusualTask struct{ id, context, state string }

type object = map[string]any

type unusualParams struct {
	ID, ContextID, PageToken string
	HistoryLength            *int
	Message                  struct {
		TaskID, ContextID string
		Parts             []struct{ Text string }
	}
	Configuration struct {
		HistoryLength                                      *int
		ReturnImmediately                                  bool
		TaskPushNotificationConfig, PushNotificationConfig struct{ URL, Token string }
	}
}

type unusualError struct {
	code, status int
	reason       string
}

var (
	errNoTask    = &unusualError{-32001, 404, "TASK_NOT_FOUND"}
	errNoMethod  = &unusualError{-32601, 404, "METHOD_NOT_FOUND"}
	unusualNames = map[string]string{
		"message/send": "SendMessage", "message/stream": "SendStreamingMessage",
		"tasks/get": "GetTask", "tasks/cancel": "CancelTask",
	}
)

const unusualCard = `{"name":"unusual","description":"","version":"7","unheardOf":[1],
"defaultInputModes":["text/plain"],"defaultOutputModes":["application/json"],
"skills":[{"id":"s","name":"s","description":"s","tags":["s"]}],
"capabilities":{"streaming":true,"pushNotifications":true,"extensions":[{"uri":"urn:must","required":true}]},
"securitySchemes":{"b":{"httpAuthSecurityScheme":{"scheme":"Bearer"}}},"securityRequirements":[{"schemes":{"b":{}}}],
"supportedInterfaces":[{"url":"SELF/rpc","protocolBinding":"JSONRPC","protocolVersion":"1.0.0"},
{"url":"SELF/rest/","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"},
{"url":"SELF/rpc","protocolBinding":"JSONRPC","protocolVersion":"0.3"}]}`

func (a *unusualAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/.well-known/agent-card.json":
		http.Redirect(w, r, "/cards/current", http.StatusFound)
		return
	case "/cards/current":
		self := "http://" + strings.Replace(r.Host, "127.0.0.1", "localhost", 1)
		_, _ = io.WriteString(w, strings.ReplaceAll(unusualCard, "SELF", self))
		return
	}
	var call struct {
		ID     int
		Method string
		Params unusualParams
	}
	version, rest := r.Header.Get("A2A-Version"), r.URL.Path != "/rpc"
	old := version == "" && !rest
	if rest {
		call.Method, call.Params = readREST(r)
	} else if _ = json.NewDecoder(r.Body).Decode(&call); old {
		call.Method = unusualNames[call.Method]
	}

	var results []object
	var failure *unusualError
	switch cookie, _ := r.Cookie("admitted"); {
	case r.Header.Get("Authorization") != "Bearer "+token && cookie == nil:
		failure = &unusualError{-32040, 403, "NO_ENTRY"}
	case version != "1.0" && !old:
		failure = &unusualError{-32009, 400, "VERSION_NOT_SUPPORTED"}
	case r.Header.Get(map[bool]string{true: "X-"}[old]+"A2A-Extensions") != "urn:must":
		failure = &unusualError{-32008, 400, "EXTENSION_SUPPORT_REQUIRED"}
	default:
		http.SetCookie(w, &http.Cookie{Name: "admitted", Value: "for-a-while", Path: "/"})
		results, failure = a.answer(call.Method, call.Params, old)
	}

	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	encoder := json.NewEncoder(w)
	switch {
	case failure != nil && rest:
		w.WriteHeader(failure.status)
		_ = encoder.Encode(object{"error": object{"code": failure.status, "message": "no", "details": []object{
			{"@type": "example.com/Essay", "reason": "A_LONG_ONE", "text": strings.Repeat("word ", 1000)},
			{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": failure.reason,
				"domain": "a2a-protocol.org"},
		}}})
	case failure != nil:
		_ = encoder.Encode(object{"jsonrpc": "2.0", "id": call.ID,
			"error": object{"code": failure.code, "message": "no"}})
	case call.Method == "SendStreamingMessage":
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	}
	for _, result := range results {
		if !rest {
			result = object{"jsonrpc": "2.0", "id": call.ID, "result": result}
		}
		if call.Method == "SendStreamingMessage" {
			fmt.Fprintf(w, ": alive\r\n\r\nevent: message\r\ndata:%s\r\n\r\n", probe.Encode(result))
		} else {
			_ = encoder.Encode(result)
		}
	}
}

func readREST(r *http.Request) (method string, params unusualParams) {
	_ = json.NewDecoder(r.Body).Decode(&params)
	path, query := strings.TrimPrefix(r.URL.Path, "/rest/"), r.URL.Query()
	params.ContextID, params.PageToken = query.Get("contextId"), query.Get("pageToken")
	if length, err := strconv.Atoi(query.Get("historyLength")); err == nil {
		params.HistoryLength = &length
	}
	id, isTask := strings.CutPrefix(path, "tasks/")
	id, cancels := strings.CutSuffix(id, ":cancel")
	if params.ID = id; isTask {
		return map[bool]string{true: "CancelTask", false: "GetTask"}[cancels], params
	}
	return map[string]string{
		"message:send": "SendMessage", "message:stream": "SendStreamingMessage", "tasks": "ListTasks",
	}[path], params
}

func (a *unusualAgent) answer(method string, params unusualParams, old bool) ([]object, *unusualError) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := cmp.Or(params.Message.TaskID, params.ID)
	at := slices.IndexFunc(a.tasks, func(task *unusualTask) bool {
		return task.id == id && (!a.dropsTasks || task.state != "completed")
	})
	sends := strings.HasPrefix(method, "Send")
	switch {
	case sends && params.Message.TaskID == "":
		return a.start(params, method == "SendStreamingMessage", old), nil
	case method == "ListTasks":
		return []object{a.page(params)}, nil
	case !sends && method != "GetTask" && method != "CancelTask":
		return nil, errNoMethod
	case at < 0:
		return nil, errNoTask
	}
	task := a.tasks[at]
	switch {
	case method == "GetTask":
	case task.state == "completed" && sends:
		return nil, &unusualError{-32004, 400, "UNSUPPORTED_OPERATION"}
	case task.state == "completed":
		return nil, &unusualError{-32002, 409, "TASK_NOT_CANCELABLE"}
	case sends:
		task.state = "completed"
		return []object{wrap("message", remark(task, old), old)}, nil
	default:
		defer func() { task.state = "canceled" }() // after the reply, which still says working
	}
	return []object{task.show(params.HistoryLength, old)}, nil
}

func (a *unusualAgent) start(params unusualParams, streams, old bool) []object {
	task := &unusualTask{id: fmt.Sprint("job ", len(a.tasks)), context: params.Message.ContextID, state: "working"}
	if old {
		task.state = "unknown"
	}
	if task.context == "" && (old || !a.noContexts) {
		task.context = "around " + task.id
	}
	a.tasks = append(a.tasks, task)
	config := params.Configuration
	first := wrap("task", task.show(config.HistoryLength, old), old)
	text := params.Message.Parts[0].Text
	task.state = cmp.Or(map[string]string{"long": "working", "ask": "input-required"}[text], "completed")
	last := wrap("task", task.show(config.HistoryLength, old), old)

	if hook := cmp.Or(config.TaskPushNotificationConfig, config.PushNotificationConfig); hook.URL != "" {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPost} {
			request, _ := http.NewRequest(method, hook.URL+"?validationToken=echo", bytes.NewReader(probe.Encode(last)))
			request.Header.Set("Content-Type", "application/a2a+json")
			request.Header.Set(map[bool]string{true: "X-A2A-Notification-Token", false: "Authorization"}[old],
				map[bool]string{false: "bearer "}[old]+hook.Token)
			reply, err := http.DefaultClient.Do(request)
			if err != nil {
				break
			}
			echo, _ := io.ReadAll(reply.Body)
			if reply.Body.Close(); method == http.MethodGet && string(echo) != "echo" {
				break
			}
		}
	}
	switch {
	case streams && old:
		return []object{wrap("message", remark(task, old), old), first, last}
	case streams:
		return []object{first, last}
	case old || config.ReturnImmediately:
		return []object{first}
	}
	return []object{last}
}

func (a *unusualAgent) page(params unusualParams) object {
	skip, _ := strconv.Atoi(params.PageToken)
	page := object{"tasks": []object{}, "nextPageToken": "", "pageSize": 1, "totalSize": 2}
	for _, task := range slices.Backward(a.tasks[:len(a.tasks)-skip]) {
		if skip++; task.context == params.ContextID {
			shown := task.show(new(0), false)
			delete(shown, "artifacts")
			page["tasks"], page["nextPageToken"] = []object{shown}, strconv.Itoa(skip)
			break
		}
	}
	return page
}

func (t *unusualTask) show(history *int, old bool) object {
	state, part := "TASK_STATE_"+strings.ToUpper(strings.ReplaceAll(t.state, "-", "_")), object{}
	shown := object{"id": t.id}
	part["data"] = json.RawMessage(`{"a":1,"b":"<"}`)
	if old {
		state, shown["kind"], part["kind"], part["data"] = t.state, "task", "data", json.RawMessage(`{"b":"<","a":1.0}`)
	}
	if shown["status"] = (object{"state": state}); t.context != "" {
		shown["contextId"] = t.context
	}
	if t.state == "completed" {
		shown["artifacts"] = []object{{"artifactId": "a", "parts": []object{part}}}
	}
	if history == nil || *history > 0 {
		shown["history"] = []object{remark(t, old)}
	}
	return shown
}

func remark(task *unusualTask, old bool) object {
	if old {
		parts := []object{{"kind": "text", "text": "Noted."}}
		return object{"kind": "message", "messageId": "m", "taskId": task.id, "role": "agent", "parts": parts}
	}
	return object{"messageId": "m", "taskId": task.id, "role": "ROLE_AGENT", "parts": []object{{"text": "Noted."}}}
}

func wrap(kind string, event object, old bool) object {
	if old {
		return event
	}
	return object{kind: event}
}
