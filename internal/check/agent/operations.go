package agent

import (
	"encoding/json"
	"strings"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// ReadEvent reads an event that has all that its kind needs.
func ReadEvent(data []byte) (*message.Event, error) {
	event, err := message.ReadEvent(data)
	switch {
	case err != nil:
		return &message.Event{}, probe.Unreadable("not a task, a message or an update")
	case event.Kind == message.Message && len(event.OwnParts()) > 0:
	case event.Kind == message.ArtifactUpdate && event.ID != "" && event.Artifact != nil:
	case (event.Kind == message.Task || event.Kind == message.StatusUpdate) && event.ID != "" && event.State() != "":
	default:
		return &message.Event{}, probe.Unreadable("not a message, nor a task with an id and a known state")
	}
	return event, nil
}

// CheckForm returns an error if an event is not written as the interface's version and binding write it. Outside
// 0.3's JSON, an event is wrapped where it could be of several kinds.
func (i Interface) CheckForm(event *message.Event, wrapped bool) error {
	switch {
	case i.IsV03JSON() != event.IsV03JSON && (i.IsV03JSON() || wrapped):
		return probe.Unreadable("in the form of another version or binding")
	case !i.IsV03JSON() && wrapped && !event.Wrapped:
		return probe.Unreadable("a %s without the member that names its kind", event.Kind)
	case !i.IsV03JSON() && !wrapped && event.Wrapped:
		return probe.Unreadable("a task inside a wrapper, where it should stand alone")
	case i.Version == message.V10 && event.Status != nil && strings.ToUpper(event.Status.State) != event.Status.State:
		return probe.Unreadable("the state %q, which 1.0 writes as TASK_STATE_…", event.Status.State)
	}
	return nil
}

// events also returns those that came before an error.
func (i Interface) events(request *message.Request) (events []*message.Event, err error) {
	replies, err := i.do(request)
	for _, data := range replies {
		event, err := ReadEvent(data)
		if err == nil {
			err = i.CheckForm(event, request.Method == message.SendMessage || request.Method == message.StreamMessage)
		}
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, err
}

// one returns an empty event with any error.
func (i Interface) one(request *message.Request) (*message.Event, error) {
	events, err := i.events(request)
	switch {
	case err != nil:
		return &message.Event{}, err
	case len(events) != 1 || (events[0].Kind != message.Task && events[0].Kind != message.Message):
		return &message.Event{}, probe.Unreadable("not one task or message")
	case request.Method != message.SendMessage && (events[0].Kind != message.Task || events[0].ID != request.TaskID):
		return events[0], probe.Unreadable("not the task that was asked for")
	}
	return events[0], nil
}

// WithJob returns the request that hands over a job. The job's "text" or "data" is the message's part, and its
// other members are the metadata.
func WithJob(job probe.Job, atOnce bool) message.Request {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(job, &members) // a job is an object
	content := message.Content{Data: members["data"]}
	if content.Data == nil {
		content.Text = new("")
		_ = json.Unmarshal(members["text"], content.Text) // without one, the text is empty
	}
	request := message.Request{Content: content, AtOnce: atOnce}
	delete(members, "data")
	if delete(members, "text"); len(members) > 0 {
		request.Metadata = probe.Encode(members)
	}
	return request
}

// Answer returns the request that answers a task's question.
func Answer(taskID, text string) message.Request {
	return message.Request{TaskID: taskID, Content: message.Content{Text: &text}}
}

// complete gives a request its method and, if it has no content, that of the arm's ordinary job.
func (i Interface) complete(method message.Method, request message.Request) *message.Request {
	switch job := i.subject.Jobs.Ordinary; {
	case request.Content.Text != nil || request.Content.Data != nil:
	case i.subject.Arm.Input != nil:
		request.Content = message.TextOrData(job)
	default:
		request.Content = WithJob(job, false).Content
	}
	request.Method, request.HookAuth = method, true
	return &request
}

// Send is SendMessage.
func (i Interface) Send(request message.Request) (*message.Event, error) {
	return i.one(i.complete(message.SendMessage, request))
}

// Stream sends the ordinary job with SendStreamingMessage. It returns when the server closes the stream.
func (i Interface) Stream() ([]*message.Event, error) {
	return i.events(i.complete(message.StreamMessage, message.Request{}))
}

// Get is GetTask.
func (i Interface) Get(id string, history *int) (*message.Event, error) {
	return i.one(&message.Request{Method: message.GetTask, TaskID: id, History: history})
}

// Cancel is CancelTask.
func (i Interface) Cancel(id string) (*message.Event, error) {
	return i.one(&message.Request{Method: message.CancelTask, TaskID: id})
}

// Page is one page of tasks. Next is nil if the reply has no token at all.
type Page struct {
	Tasks []struct {
		ID string `json:"id"`
		message.Details
	} `json:"tasks"`
	Next *string `json:"nextPageToken"`
}

// List is ListTasks of 1.0, one task a page. The context keeps other people's tasks out of the evidence.
func (i Interface) List(contextID, token string) (page Page, err error) {
	request := &message.Request{Method: message.ListTasks, ContextID: contextID, PageSize: 1, PageToken: token}
	replies, err := i.do(request)
	if err == nil && json.Unmarshal(replies[0], &page) != nil {
		err = probe.Unreadable("not a page of tasks")
	}
	if page.Next == nil && i.Binding == message.GRPC {
		page.Next = new("") // protobuf cannot tell empty from absent
	}
	return page, err
}

// ExtendedCard is GetExtendedAgentCard. It returns nil if a card came.
func (i Interface) ExtendedCard() error {
	replies, err := i.do(&message.Request{Method: message.GetExtendedCard})
	var card struct{ Name string }
	if err == nil && (json.Unmarshal(replies[0], &card) != nil || card.Name == "") {
		return probe.Unreadable("not an agent card")
	}
	return err
}

// NoSuchMethod calls a method that JSON-RPC does not have.
func (i Interface) NoSuchMethod() error {
	_, err := i.do(&message.Request{Method: "NoSuchMethod"})
	return err
}

// SendAndWait sends a blocking message and follows its task, since 0.3 may return before that is at rest. An agent may
// also answer a message to a task with a message; the result is then the task itself.
func (i Interface) SendAndWait(request message.Request) (*message.Event, error) {
	reply, err := i.Send(request)
	if err == nil && reply.Kind == message.Message && request.TaskID != "" {
		reply, err = i.Get(request.TaskID, nil)
	}
	if err != nil || reply.Kind != message.Task {
		return reply, err
	}
	return i.Follow(reply, (*message.Event).AtRest)
}

// Follow polls a task until it meets a condition or the time is up, and returns it as it last was.
func (i Interface) Follow(task *message.Event, until func(*message.Event) bool) (*message.Event, error) {
	return live.Follow(i.subject, task, func() (*message.Event, error) { return i.Get(task.ID, nil) }, until)
}
