package lifecycle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// mcpSession is an open session with the server under test.
type mcpSession struct {
	*live.Subject
	session *client.Session
	link    *evidenceLink
	server  client.Server
}

func connectMCP(s *live.Subject) (adapter, error) {
	m := &mcpSession{Subject: s}
	if err := m.open(); err != nil {
		return adapter{close: m.close}, err
	}
	if s.Arm.Options["tasks"] == "extension" {
		return mcpTasks{m}.adapter(), nil
	}
	a, err := jobTable{reconnect: m.restart, call: m.callTool}.adapter(s, "tool", func() (string, error) {
		text, err := m.callTool("work", s.Jobs.Ordinary)
		return string(text), err
	})
	a.close = m.close
	if m.server.Revision == client.CurrentRevision {
		a.askInCall = m.askAndCallAgain
		if s.Arm.Server().BuiltIn() && s.Server.URL != nil {
			a.cancelCall = m.hangUp
		}
	}
	return a, err
}

func (m *mcpSession) open() (err error) {
	m.link = &evidenceLink{Link: m.Link(), subject: m.Subject, credentials: m.Credentials}
	foreign := !m.Arm.Server().BuiltIn()
	m.session = client.NewSession(m.link, client.Options{
		Foreign: foreign, SSE: m.Arm.Options["transport"] == "sse", Hint: m.server.Hint,
		Elicitation: true, Trace: m.link.trace,
		IDOffset: 1000, // gives all ids one width, so that byte counts do not depend on what came before
	})
	hinted := m.server.Hint != ""
	m.server, err = m.session.Open(m.Op(), m.Arm.Options["version"])
	if again, ok := errors.AsType[*arms.RestartError](err); ok && !hinted {
		m.server.Hint = again.Hint
		return m.restart()
	}
	if err == nil && foreign && m.server.Revision == client.CurrentRevision {
		// The list says which arguments go into headers. Without it, a call that needs them fails in its own probe.
		_, _ = m.session.ListTools(m.Op())
	}
	return probeError(err)
}

// close ends the session and its standing stream.
func (m *mcpSession) close() { _ = m.session.Close(m.Op()) } // no promise is about this request

func (m *mcpSession) restart() error {
	if err := m.Restart(); err != nil {
		return err
	}
	m.close()
	return m.open()
}

// work returns a call of the arm's own tool. Encode puts the user's JSON on one line.
func (m *mcpSession) work(job probe.Job) client.ToolCall {
	return client.ToolCall{Name: cmp.Or(m.Arm.Call, "work"), Arguments: probe.Encode(job)}
}

func (m *mcpSession) call(tool client.ToolCall) (*client.ToolResult, error) {
	result, err := m.session.CallTool(m.Op(), tool)
	return result, probeError(err)
}

// callTool returns the text of a tool's result.
func (m *mcpSession) callTool(name string, arguments json.RawMessage) (json.RawMessage, error) {
	result, err := m.call(client.ToolCall{Name: name, Arguments: probe.Encode(arguments)})
	if err != nil {
		return nil, err
	}
	return json.RawMessage(result.Text()), toolError(result)
}

func toolError(result *client.ToolResult) error {
	if result.IsError {
		return &probe.Refusal{Code: fmt.Sprintf("the tool error %q", result.Text())}
	}
	return probeError(result.Err())
}
