package lifecycle

import (
	"encoding/json"
	"time"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

// plainCall names what revision 2026-07-28 offers without any job table.
const plainCall = "plain call"

// inputRequests are a server's questions, by the keys that it chose.
type inputRequests map[string]struct {
	Params struct {
		Schema struct {
			Properties map[string]struct {
				Type string `json:"type"`
			} `json:"properties"`
		} `json:"requestedSchema"`
	} `json:"params"`
}

type answer struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

// answer fills every field of every form with the text: as JSON, if the field is not a string.
func (r inputRequests) answer(text string) map[string]answer {
	answers := map[string]answer{}
	for key, request := range r {
		filled := map[string]json.RawMessage{}
		for name, field := range request.Params.Schema.Properties {
			if filled[name] = probe.Encode(text); field.Type != "string" && json.Valid([]byte(text)) {
				filled[name] = json.RawMessage(text)
			}
		}
		answers[key] = answer{Action: "accept", Content: filled}
	}
	return answers
}

// hangUp cancels as Streamable HTTP does: by closing the request's connection.
// No reply tells of the effect, so this is for built-in servers alone.
func (m *mcpSession) hangUp() probe.Outcome {
	w := newWatch(m.Subject)
	call, hangUp := m.work(m.Jobs.Long), make(chan struct{})
	call.hangUp = hangUp
	var began bool
	var sent time.Time
	go func() {
		defer close(hangUp)
		began = w.until(true)
		sent = time.Now()
	}()
	_, err := m.send(call)
	<-hangUp
	if !began || !probe.Is(err, arms.Connection) && !probe.Is(err, arms.Truncated) {
		return probe.Untested.Because("the long call was not in flight when it was dropped").Advise("Raise --timeout.")
	}
	return w.stopped(sent)
}

// askAndCallAgain is a multi round-trip request: the question ends the call, and the answer comes with the next.
func (m *mcpSession) askAndCallAgain() probe.Outcome {
	if m.Jobs.Question == nil {
		return probe.NoQuestion
	}
	w, call := newWatch(m.Subject), m.work(m.Jobs.Question)
	asked, err := m.send(call)
	switch {
	case err != nil:
		return probe.Broke("the call that asks", err)
	case asked.Type != "input_required":
		return asksNothing
	}
	call.Responses, call.State = asked.Requests.answer(m.Jobs.Answer), asked.State
	result, err := m.send(call)
	if err == nil && result.Type == asked.Type {
		return probe.Fails.Because("after its answer the call asks again").Advise("Supply an --answer that completes the job, or mend the server.")
	}
	if err == nil {
		_, err = result.text()
	}
	if err != nil {
		return probe.Broke("the answer", err)
	}
	return w.resumed()
}
