package lifecycle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

const (
	currentRevision   = "2026-07-28"
	handshakeRevision = "2025-11-25"
	tasksExtension    = "io.modelcontextprotocol/tasks"
	sessionHeader     = "Mcp-Session-Id"

	clientInfo = `{"name":"wirecost","version":"1"}`
	// A server may ask a question only of a client that declares elicitation.
	plainCapabilities = `{"elicitation":{"form":{}}}`
	tasksCapabilities = `{"elicitation":{"form":{}},"extensions":{"` + tasksExtension + `":{}}}`
)

// mcpSession makes MCP requests in the revision that the server offers.
type mcpSession struct {
	*probe.Subject
	revision, id string
	offersTasks  bool
}

// mcpCall is one request. It has the params of all the methods in use.
type mcpCall struct {
	Name      string            `json:"name,omitempty"`
	Arguments json.RawMessage   `json:"arguments,omitempty"`
	TaskID    string            `json:"taskId,omitempty"`
	Responses map[string]answer `json:"inputResponses,omitempty"`
	State     string            `json:"requestState,omitempty"`
	Meta      json.RawMessage   `json:"_meta,omitempty"`

	method string
	tasks  bool
	hangUp <-chan struct{}
}

// mcpResult has the members of all the results in use.
type mcpResult struct {
	Type     string                  `json:"resultType"`
	Content  []struct{ Text string } `json:"content"`
	IsError  bool                    `json:"isError"`
	Requests inputRequests           `json:"inputRequests"`
	State    string                  `json:"requestState"`

	TaskID string     `json:"taskId"`
	Status string     `json:"status"`
	Result *mcpResult `json:"result"`

	Version      string   `json:"protocolVersion"`
	Versions     []string `json:"supportedVersions"`
	Capabilities struct {
		Extensions map[string]json.RawMessage `json:"extensions"`
	} `json:"capabilities"`
}

func connectMCP(s *probe.Subject) (way, error) {
	session := &mcpSession{Subject: s}
	if err := session.open(); err != nil {
		return way{}, err
	}
	if s.Arm.Options["tasks"] == "extension" {
		return mcpTasks{session}.way(), nil
	}
	table := jobTable{reconnect: session.restart, call: func(tool string, arguments json.RawMessage) (json.RawMessage, error) {
		text, err := session.callTool(tool, arguments)
		return json.RawMessage(text), err
	}}
	w, err := table.way(s, "tool", func() (string, error) { return session.callTool("work", s.Jobs.Ordinary) })
	if session.revision == currentRevision {
		w.askInCall = session.askAndCallAgain
		if s.Arm.Server().BuiltIn() && s.Server.URL != nil {
			w.cancelCall = session.hangUp
		}
	}
	return w, err
}

func (m *mcpSession) open() error {
	m.revision, m.id = "", ""
	if m.Arm.Options["version"] != handshakeRevision {
		m.revision = currentRevision
		found, err := m.send(mcpCall{method: "server/discover"})
		if err != nil && (probe.Refused(err) == nil || probe.Denied(err)) {
			return err
		}
		if slices.Contains(found.Versions, currentRevision) {
			m.offersTasks = found.Capabilities.Extensions[tasksExtension] != nil
			return nil
		}
		m.revision = ""
	}
	params := `{"protocolVersion":"` + handshakeRevision + `","capabilities":{},"clientInfo":` + clientInfo + `}`
	greeting, header, err := m.exchange(m.request(), "initialize", json.RawMessage(params))
	if err != nil {
		return err
	}
	m.revision, m.id = greeting.Version, header.Get(sessionHeader)
	m.Conceal(m.id)
	request := m.request(arms.Header{Name: "Content-Type", Value: "application/json"})
	request.Body = []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	_, err = m.Do(request)
	return err
}

func (m *mcpSession) restart() error {
	if err := m.Restart(); err != nil {
		return err
	}
	return m.open()
}

func (m *mcpSession) request(more ...arms.Header) probe.Request {
	headers := append([]arms.Header{
		{Name: "Accept", Value: "application/json, text/event-stream"},
		{Name: "Mcp-Protocol-Version", Value: m.revision},
		{Name: sessionHeader, Value: m.id},
	}, more...)
	headers = slices.DeleteFunc(headers, func(header arms.Header) bool { return header.Value == "" })
	return probe.Request{Signed: true, Request: arms.Request{Headers: headers}}
}

func (m *mcpSession) send(call mcpCall) (mcpResult, error) {
	request := m.request()
	if m.revision == currentRevision {
		capabilities := plainCapabilities
		if call.tasks {
			capabilities = tasksCapabilities
		}
		const key = `"io.modelcontextprotocol/`
		call.Meta = fmt.Appendf(nil, `{%[1]sprotocolVersion":%[2]q,%[1]sclientInfo":%[3]s,%[1]sclientCapabilities":%[4]s}`, key, currentRevision, clientInfo, capabilities)
		request = m.request(arms.Header{Name: "Mcp-Method", Value: call.method}, arms.Header{Name: "Mcp-Name", Value: cmp.Or(call.Name, call.TaskID)})
	}
	request.HangUp = call.hangUp
	result, _, err := m.exchange(request, call.method, probe.Encode(call))
	return result, err
}

func (m *mcpSession) exchange(request probe.Request, method string, params json.RawMessage) (result mcpResult, _ http.Header, _ error) {
	results, header, err := m.CallRPC(request, method, params)
	switch {
	case results == nil: // once the result is in, a stream that stays open does no harm
		return result, nil, err
	case json.Unmarshal(results[0], &result) != nil:
		return result, nil, probe.Unreadable("not the result of %s", method)
	}
	return result, header, nil
}

// work is the call of the arm's own tool.
func (m *mcpSession) work(job probe.Job) mcpCall {
	return mcpCall{method: "tools/call", Name: cmp.Or(m.Arm.Call, "work"), Arguments: job}
}

func (m *mcpSession) callTool(tool string, arguments json.RawMessage) (string, error) {
	result, err := m.send(mcpCall{method: "tools/call", Name: tool, Arguments: arguments})
	if err != nil {
		return "", err
	}
	return result.text()
}

func (r mcpResult) text() (string, error) {
	var text strings.Builder
	for _, content := range r.Content {
		text.WriteString(content.Text)
	}
	switch {
	case r.IsError:
		return "", &probe.Refusal{Code: fmt.Sprintf("the tool error %q", text.String())}
	case r.Content == nil:
		return "", probe.Unreadable("a tool result without content")
	}
	return text.String(), nil
}
