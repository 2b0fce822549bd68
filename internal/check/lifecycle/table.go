package lifecycle

import (
	"encoding/json"
	"slices"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/jsonrpc"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// jobTable is the application's own start, status, cancel and answer: methods
// in bare JSON-RPC, and tools in MCP.
type jobTable struct {
	call      func(name string, arguments json.RawMessage) (json.RawMessage, error)
	reconnect func() error
}

var tableStates = []arms.State{
	arms.Submitted, arms.Working, arms.InputRequired, arms.Completed, arms.Canceled, arms.Failed,
}

func (t jobTable) do(name string, arguments json.RawMessage) (status, error) {
	result, err := t.call(name, arguments)
	if err != nil {
		return status{}, err
	}
	var read jobs.Status
	if json.Unmarshal(result, &read) != nil || read.Job == "" || !slices.Contains(tableStates, read.State) {
		return status{}, probe.Unreadable("not a job's status")
	}
	return status{id: read.Job, state: read.State}, nil
}

func (t jobTable) start(job probe.Job, _ bool) (status, error) { return t.do("start", job) }

func (t jobTable) status(id string) (status, error) {
	return t.do("status", probe.Encode(jobs.Ref{Job: id}))
}

func (t jobTable) cancel(id string) error {
	_, err := t.do("cancel", probe.Encode(jobs.Ref{Job: id}))
	return err
}

func (t jobTable) answer(question status, text string) (status, error) {
	return t.do("answer", probe.Encode(jobs.Ref{Job: question.id, Answer: text}))
}

func (t jobTable) restart() error { return t.reconnect() }

func (jobTable) unknown(err error) probe.Outcome { return refuses(err) }

// adapter first makes sure that someone else's server has the work function: a
// call named "start" could mean anything elsewhere.
func (t jobTable) adapter(s *live.Subject, noun string, doWork func() (string, error)) (adapter, error) {
	a := adapter{jobAPI: t, name: "job " + noun + "s"}
	const states = "submitted, working, input_required, completed, canceled, failed"
	a.terms = newTerms(arms.ByApplication, [...]string{
		noun + " start", "job", noun + " status", states, noun + " cancel",
	})
	if s.Arm.Server().BuiltIn() {
		return a, nil
	}
	if s.Arm.Server().HasWork {
		result, err := doWork()
		if err != nil && (probe.Refused(err) == nil || probe.Denied(err)) {
			return a, err
		}
		if result == probe.Greeting.Result() {
			return a, nil
		}
	}
	const theirs = "not known to bench"
	a.terms = newTerms(arms.ByApplication, [...]string{theirs, theirs, theirs, theirs, theirs})
	a.skip = probe.Untested.Because("the protocol has no jobs, and this server's own %ss are %s", noun, theirs).
		Advise("Offer work, start, status, cancel and answer as the built-in server does; " +
			"an MCP server may offer the Tasks extension instead (tasks=extension).")
	return a, nil
}

func connectHTTP(s *live.Subject) (adapter, error) {
	table := jobTable{reconnect: s.Restart}
	table.call = func(method string, params json.RawMessage) (json.RawMessage, error) {
		id, request := s.NextID(), live.Request{WithCredentials: true}
		request.Body = jsonrpc.Request(id, method, params)
		request.Headers = []arms.Header{{Name: "Content-Type", Value: "application/json"}}
		results, _, err := s.DoRPC(request, id)
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}
	return table.adapter(s, "method", func() (string, error) {
		var result struct{ Text string }
		reply, err := table.call("work", s.Jobs.Ordinary)
		_ = json.Unmarshal(reply, &result) // another shape is another application
		return result.Text, err
	})
}
