package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"wirecost/arms"
)

const (
	elicitMethod = "elicitation/create"
	rootsMethod  = "roots/list"
	// noRoots is all that is ever told, since a root would replace the folders in a file server's arguments.
	noRoots = `{"roots":[]}`
)

// Question is the params of elicitation/create: a form to fill in.
type Question struct {
	Mode   string `json:"mode"`
	Schema struct {
		Properties map[string]struct {
			// Type is a JSON Schema type, or a list of them.
			Type    json.RawMessage `json:"type"`
			Default json.RawMessage `json:"default"`
		} `json:"properties"`
		Required []string `json:"required"`
	} `json:"requestedSchema"`
}

// Form is the content of an answer, by field.
type Form map[string]json.RawMessage

func (f Form) accepted() json.RawMessage {
	return fmt.Appendf(nil, `{"action":"accept","content":%s}`, encode(f))
}

// fill takes each field from an answer, or else from its default. It never declines,
// since a run would then time the tool's way out and call that a success.
func (q Question) fill(answer json.RawMessage) (Form, error) {
	if q.Mode == "url" {
		return nil, arms.Fail(arms.JobFailed, nil, "the tool asks for input on a web page, which needs a person")
	}
	var given Form
	if json.Unmarshal(answer, &given) != nil {
		return nil, arms.Fail(arms.JobFailed, nil, "the tool asks for input; set answer, with the fields %q",
			slices.Sorted(maps.Keys(q.Schema.Properties)))
	}
	filled := Form{}
	for name, field := range q.Schema.Properties {
		switch value := given[name]; {
		case value != nil && value[0] != '"' && string(field.Type) == `"string"`: // as for an unquoted 1.0
			filled[name] = encode(string(value))
		case value != nil:
			filled[name] = value
		case field.Default != nil && string(field.Default) != "null":
			filled[name] = field.Default
		case slices.Contains(q.Schema.Required, name):
			return nil, arms.Fail(arms.JobFailed, nil, "the tool asks for input; answer lacks some of the fields %q",
				q.Schema.Required)
		}
	}
	return filled, nil
}

// Answers finds the answer to a question. The zero value has none.
type Answers struct {
	// Default is for a call that has no answer of its own.
	Default json.RawMessage

	mu sync.Mutex
	// waiting holds the calls in flight that have one, in the order in which they are likely to be asked.
	waiting []*arms.Op
}

// Expect notes an operation's own answer until the returned function is called.
func (a *Answers) Expect(op *arms.Op) (done func()) {
	if op.Call == nil || op.Call.Answer == nil {
		return func() {}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = append(a.waiting, op)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waiting = slices.DeleteFunc(a.waiting, func(other *arms.Op) bool { return other == op })
	}
}

// Fill answers a question about an operation. On a shared channel a question does not
// name its call, so with a nil op it goes to the first waiting call that has an answer for it.
func (a *Answers) Fill(op *arms.Op, question Question) (Form, error) {
	if op != nil {
		if own := cmp.Or(op.Call, &arms.Call{}).Answer; own != nil {
			return question.fill(own)
		}
		return question.fill(a.Default)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var lacking error
	for i, waiting := range a.waiting {
		filled, err := question.fill(waiting.Call.Answer)
		if lacking = cmp.Or(lacking, err); err == nil && (a.Default == nil || question.takesFrom(waiting.Call.Answer)) {
			a.waiting = append(slices.Delete(a.waiting, i, i+1), waiting)
			return filled, nil
		}
	}
	if a.Default == nil && lacking != nil {
		return nil, lacking
	}
	return question.fill(a.Default)
}

// takesFrom reports whether an answer has any of the question's fields.
func (q Question) takesFrom(answer json.RawMessage) bool {
	var given Form
	_ = json.Unmarshal(answer, &given) // the plan has checked it
	for name := range q.Schema.Properties {
		if given[name] != nil {
			return true
		}
	}
	return false
}

// InputRequests are the requests that a result of revision 2026-07-28 holds, by the keys that the server chose.
type InputRequests map[string]struct {
	Method string   `json:"method"`
	Params Question `json:"params"`
}

// InputResponses are the results of InputRequests, under the same keys.
type InputResponses map[string]json.RawMessage

// Respond answers all the requests about an operation.
func (a *Answers) Respond(op *arms.Op, requests InputRequests) (InputResponses, error) {
	responses := InputResponses{}
	for key, request := range requests {
		switch request.Method {
		case rootsMethod:
			responses[key] = json.RawMessage(noRoots)
		case elicitMethod:
			filled, err := a.Fill(op, request.Params)
			if err != nil {
				return nil, err
			}
			responses[key] = filled.accepted()
		default:
			return nil, arms.Fail(arms.JobFailed, []byte(request.Method), "the tool asks for input that no form can give")
		}
	}
	return responses, nil
}

// Answer fills every field of every form with the text: as JSON, if the field is not a string.
func (r InputRequests) Answer(text string) InputResponses {
	responses := InputResponses{}
	for key, request := range r {
		filled := Form{}
		for name, field := range request.Params.Schema.Properties {
			if filled[name] = encode(text); string(field.Type) != `"string"` && json.Valid([]byte(text)) {
				filled[name] = json.RawMessage(text)
			}
		}
		responses[key] = filled.accepted()
	}
	return responses
}

// maxTrips ends a call whose server never stops asking.
const maxTrips = 100

// callAndFollow is call for a request whose result may ask for input. It sends the request
// again, with the answers and the server's state, until the result is final.
func callAndFollow[R any, P interface {
	*R
	asking() *Asking
}](s *Session, op *arms.Op, r request) (*R, error) {
	answers, params := s.options.Answers, r.params
	for range maxTrips {
		result, err := call[R](s, op, r)
		if err != nil || answers == nil || P(result).asking().ResultType != InputRequired {
			return result, err
		}
		asked := P(result).asking()
		if len(asked.InputRequests) == 0 && asked.RequestState == "" {
			return result, nil
		}
		responses, err := answers.Respond(op, asked.InputRequests)
		if err != nil {
			return nil, err
		}
		r.params = slices.Clip(params).withInput(responses, asked.RequestState)
	}
	return nil, arms.Fail(arms.JobFailed, nil, "the tool still asks for input after %d round trips", maxTrips)
}

func (m members) withInput(responses InputResponses, state string) members {
	if len(responses) > 0 {
		m = m.add("inputResponses", encode(responses))
	}
	if state != "" {
		m = m.add("requestState", encode(state))
	}
	return m
}

// capabilities is what the client declares.
func (o Options) capabilities() (own members) {
	if o.Roots {
		own = own.add("roots", []byte("{}"))
	}
	if o.Elicitation {
		own = own.add("elicitation", []byte(`{"form":{}}`))
	}
	return own
}

// serve replies to a server's request, which came in the reply to op, or with a nil op on a shared
// channel. The answer to a question is a part of its call, and any other reply is side traffic.
func (s *Session) serve(t transport, revision string, op *arms.Op, message envelope) error {
	reply := func(member string, value []byte) []byte {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"%s":%s}`, encode(message.ID), member, value)
	}
	switch {
	case message.Method == "ping":
		t.post(revision, reply("result", []byte("{}")))
	case message.Method == rootsMethod && s.options.Roots:
		t.post(revision, reply("result", []byte(noRoots)))
	case message.Method != elicitMethod || s.options.Answers == nil:
		t.post(revision, reply("error", []byte(`{"code":-32601,"message":"Method not found"}`)))
	default:
		var asked struct{ Params Question }
		_ = json.Unmarshal(message.raw, &asked) // a form of another shape has no fields
		filled, err := s.options.Answers.Fill(op, asked.Params)
		if err != nil {
			t.post(revision, reply("error", fmt.Appendf(nil, `{"code":-32602,"message":%s}`, encode(err.Error()))))
			return err
		}
		answer := request{revision: revision, body: reply("result", filled.accepted())}
		if op != nil { // an Op of its own, since the call's is still in use
			return t.send(&arms.Op{Context: op.Context, Deadline: op.Deadline}, answer, ignore)
		}
		s.sender.run(func(op *arms.Op) { _ = t.send(op, answer, ignore) }) // if it is lost, the call fails
	}
	return nil
}
