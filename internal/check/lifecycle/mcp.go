package lifecycle

import (
	"cmp"
	"encoding/json"
	"fmt"

	"wirecost/arms/mcp/client"
	"wirecost/internal/check/probe"
)

// mcpSession is an open session with the server under test.
type mcpSession struct {
	*probe.Subject
	session *client.Session
	link    *evidenceLink
	server  client.Server
}

func connectMCP(s *probe.Subject) (adapter, error) {
	m := &mcpSession{Subject: s}
	if err := m.open(); err != nil {
		return adapter{}, err
	}
	if s.Arm.Options["tasks"] == "extension" {
		return mcpTasks{m}.adapter(), nil
	}
	a, err := jobTable{reconnect: m.restart, call: m.callTool}.adapter(s, "tool", func() (string, error) {
		text, err := m.callTool("work", s.Jobs.Ordinary)
		return string(text), err
	})
	if m.server.Revision == client.CurrentRevision {
		a.askInCall = m.askAndCallAgain
		if s.Arm.Server().BuiltIn() && s.Server.URL != nil {
			a.cancelCall = m.hangUp
		}
	}
	return a, err
}

func (m *mcpSession) open() (err error) {
	m.link = &evidenceLink{Link: m.Link(), subject: m.Subject}
	// The offset gives all ids one width, so that byte counts do not depend on what came before.
	m.session = client.NewSession(m.link, client.Options{Elicitation: true, IDOffset: 1000, Trace: m.link.trace})
	m.server, err = m.session.Open(m.Op(), m.Arm.Options["version"])
	return probeError(err)
}

func (m *mcpSession) restart() error {
	if err := m.Restart(); err != nil {
		return err
	}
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
