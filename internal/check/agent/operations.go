package agent

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/arms"
	"wirecost/internal/check/probe"
	"wirecost/workloads"
)

// Order is a message to send.
type Order struct {
	// Job is the arm's ordinary one if it is nil.
	Job               probe.Job
	TaskID, ContextID string
	AtOnce            bool
	History           *int
	Hook              *arms.Webhook
}

// Reply returns the order that answers a task's question.
func Reply(taskID, answer string) Order {
	return Order{Job: probe.Encode(workloads.Job{Text: answer}), TaskID: taskID}
}

type sendParams struct {
	Tenant  string `json:"tenant,omitempty"`
	Message struct {
		Kind      string `json:"kind,omitempty"`
		ID        string `json:"messageId"`
		TaskID    string `json:"taskId,omitempty"`
		ContextID string `json:"contextId,omitempty"`
		Role      string `json:"role"`
		content
		Metadata map[string]json.RawMessage `json:"metadata,omitempty"`
	} `json:"message"`
	Configuration struct {
		History    *int        `json:"historyLength,omitempty"`
		AtOnce     bool        `json:"returnImmediately,omitempty"`
		Blocking   *bool       `json:"blocking,omitempty"`
		Hook       *hookParams `json:"taskPushNotificationConfig,omitempty"`
		HookKinded *hookParams `json:"pushNotificationConfig,omitempty"`
		Hook03     *hookParams `json:"pushNotification,omitempty"`
	} `json:"configuration,omitzero"`
}

type hookParams struct {
	arms.Webhook
	Authentication struct {
		Scheme      string   `json:"scheme,omitempty"`
		Schemes     []string `json:"schemes,omitempty"`
		Credentials string   `json:"credentials"`
	} `json:"authentication"`
}

// taskParams name a task, or a page of them.
type taskParams struct {
	Tenant    string `json:"tenant,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	History   *int   `json:"historyLength,omitempty"`
	ContextID string `json:"contextId,omitempty"`
	PageSize  int    `json:"pageSize,omitempty"`
	PageToken string `json:"pageToken,omitempty"`
}

// spell splits a job into a part and metadata. An arm's input is a text or else data, as in a run.
func (i Interface) spell(job probe.Job) (only part, metadata map[string]json.RawMessage) {
	if job == nil {
		job = i.subject.Jobs.Ordinary
		if i.subject.Arm.Input != nil {
			if !bytes.HasPrefix(bytes.TrimSpace(job), []byte(`"`)) || json.Unmarshal(job, &only.Text) != nil {
				only.Data = job
			}
			return only, nil
		}
	}
	_ = json.Unmarshal(job, &metadata) // a job is an object
	if only.Data = metadata["data"]; only.Data == nil {
		only.Text = new("")
		_ = json.Unmarshal(metadata["text"], only.Text) // without one, the text is empty
	}
	delete(metadata, "data")
	delete(metadata, "text")
	return only, metadata
}

func (i Interface) sendParams(order Order) json.RawMessage {
	var params sendParams
	said, config := &params.Message, &params.Configuration
	said.ID, said.TaskID, said.ContextID, said.Role = a2a.NewMessageID(), order.TaskID, order.ContextID, "ROLE_USER"
	only, metadata := i.spell(order.Job)
	said.Metadata, config.History = metadata, order.History
	var hook *hookParams
	if order.Hook != nil {
		hook = &hookParams{Webhook: *order.Hook}
		hook.Authentication.Credentials = order.Hook.Token
		if i.Version == V10 {
			hook.Authentication.Scheme = "Bearer"
		} else {
			hook.Authentication.Schemes = []string{"Bearer"}
		}
	}

	switch {
	case i.Version == V10:
		params.Tenant, config.AtOnce, config.Hook = i.tenant, order.AtOnce, hook
	case i.Kinded():
		if only.Kind = "text"; only.Data != nil {
			only.Kind = "data"
		}
		said.Kind, said.Role, config.Blocking, config.HookKinded = Message, "user", new(!order.AtOnce), hook
	default:
		if only.Data != nil {
			only.Data = probe.Encode(part{Data: only.Data})
		}
		config.Blocking, config.Hook03 = new(!order.AtOnce), hook
	}
	if i.Version == V03 && i.Binding == REST {
		said.Content = []part{only}
	} else {
		said.Parts = []part{only}
	}
	return probe.Encode(params)
}

// events also returns those that came before an error.
func (i Interface) events(c call) (events []Event, err error) {
	messages, err := i.do(c)
	for _, message := range messages {
		event, err := ReadEvent(message)
		if err == nil && event.Kinded != i.Kinded() {
			err = probe.Unreadable("in the form of another version or binding")
		}
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, err
}

func (i Interface) one(c call) (Event, error) {
	events, err := i.events(c)
	switch {
	case err != nil:
		return Event{}, err
	case len(events) != 1 || (events[0].Kind != Task && events[0].Kind != Message):
		return Event{}, probe.Unreadable("not one task or message")
	}
	return events[0], nil
}

// Send is SendMessage.
func (i Interface) Send(order Order) (Event, error) {
	return i.one(call{method: "SendMessage", method03: "message/send", verb: http.MethodPost, path: "/message:send", params: i.sendParams(order)})
}

// Stream is SendStreamingMessage. It returns when the server closes the stream.
func (i Interface) Stream(order Order) ([]Event, error) {
	return i.events(call{method: "SendStreamingMessage", method03: "message/stream", verb: http.MethodPost, path: "/message:stream", params: i.sendParams(order), stream: true})
}

func (i Interface) aboutTask(c call, id string, history *int) (Event, error) {
	params := taskParams{Tenant: i.tenant, ID: id, History: history}
	if i.Version == V03 && !i.Kinded() {
		params.ID, params.Name = "", "tasks/"+id
	}
	c.params, c.path = probe.Encode(params), "/tasks/"+url.PathEscape(id)+c.path
	if history != nil {
		c.query = url.Values{"historyLength": {strconv.Itoa(*history)}}
	}
	task, err := i.one(c)
	if err == nil && (task.Kind != Task || task.ID != id) {
		err = probe.Unreadable("not the task that was asked for")
	}
	return task, err
}

// Get is GetTask.
func (i Interface) Get(id string, history *int) (Event, error) {
	return i.aboutTask(call{method: "GetTask", method03: "tasks/get", verb: http.MethodGet}, id, history)
}

// Cancel is CancelTask.
func (i Interface) Cancel(id string) (Event, error) {
	return i.aboutTask(call{method: "CancelTask", method03: "tasks/cancel", verb: http.MethodPost, path: ":cancel"}, id, nil)
}

// Page is one page of tasks. Next is nil if the reply has no token at all.
type Page struct {
	Tasks []Event `json:"tasks"`
	Next  *string `json:"nextPageToken"`
}

// List is ListTasks of 1.0, one task a page. The context keeps other people's tasks out of the evidence.
func (i Interface) List(contextID, token string) (page Page, err error) {
	query := url.Values{"contextId": {contextID}, "pageSize": {"1"}}
	if token != "" {
		query.Set("pageToken", token)
	}
	params := probe.Encode(taskParams{Tenant: i.tenant, ContextID: contextID, PageSize: 1, PageToken: token})
	messages, err := i.do(call{method: "ListTasks", verb: http.MethodGet, path: "/tasks", query: query, params: params})
	if err == nil && json.Unmarshal(messages[0], &page) != nil {
		err = probe.Unreadable("not a page of tasks")
	}
	if page.Next == nil && i.Binding == GRPC {
		page.Next = new("") // protobuf cannot tell empty from absent
	}
	return page, err
}

// ExtendedCard is GetExtendedAgentCard. It returns nil if a card came.
func (i Interface) ExtendedCard() error {
	c := call{method: "GetExtendedAgentCard", verb: http.MethodGet, path: "/extendedAgentCard", params: probe.Encode(taskParams{Tenant: i.tenant})}
	if i.Version == V03 {
		c.method, c.method03, c.path = "GetAgentCard", "agent/getAuthenticatedExtendedCard", "/card"
	}
	messages, err := i.do(c)
	var card struct{ Name string }
	if err == nil && (json.Unmarshal(messages[0], &card) != nil || card.Name == "") {
		return probe.Unreadable("not an agent card")
	}
	return err
}

// NoSuchMethod calls a method that JSON-RPC does not have.
func (i Interface) NoSuchMethod() error {
	_, err := i.do(call{method: "NoSuchMethod", method03: "no/such/method", params: json.RawMessage("{}")})
	return err
}

// Follow polls a task until it meets a condition or the time is up, and returns it as it last was.
func (i Interface) Follow(task Event, until func(Event) bool) (_ Event, err error) {
	if id := task.ID; !until(task) {
		i.subject.Await(func() bool {
			task, err = i.Get(id, nil)
			return err != nil || until(task)
		})
	}
	return task, err
}
