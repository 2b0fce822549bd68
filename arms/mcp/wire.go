package mcp

import (
	"encoding/json"
	"strconv"
	"sync/atomic"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

const (
	clientName, clientVersion = "wirecost", "1"

	clientInfo        = `{"name":"` + clientName + `","version":"` + clientVersion + `"}`
	noCapabilities    = `{}`
	tasksCapabilities = `{"extensions":{"` + tasksExtension + `":{}}}`
)

// call is one request or notification.
type call struct {
	method string
	// members are those of params, as JSON without the braces and without _meta.
	members []byte
	// name and mirrored go into routing headers.
	name     string
	mirrored []arms.Header
	// tasks declares the Tasks extension.
	tasks    bool
	progress func(message string)
}

// transport carries messages to a server and back.
type transport interface {
	// send passes the messages that answer body to each, until that returns
	// arms.ErrDone. The id is zero for a notification.
	send(op *arms.Op, revision string, call call, id int64, body []byte, each func([]byte) error) error
	close(revision string) error
}

// wireSession is the thin client. Its fields change only during the setup.
type wireSession struct {
	link      arms.Link
	transport transport
	pipes     bool
	// revision is empty while the handshake has not yet settled it.
	revision string
	mirrors  map[string][]mirror // by tool
	lastID   atomic.Int64
}

func newWireSession(link arms.Link, config arms.Config) *wireSession {
	s := &wireSession{link: link, pipes: onPipes(config), mirrors: map[string][]mirror{}}
	if s.pipes {
		s.transport = newPipeTransport(link)
	} else {
		s.transport = &httpTransport{link: link}
	}
	return s
}

// request sends a call and returns its result.
func request[R any](s *wireSession, op *arms.Op, call call) (*R, error) {
	reader := replyReader[R]{id: s.lastID.Add(1), progress: call.progress}
	body := jsonrpc.Request(reader.id, call.method, s.params(call, reader.id))
	if err := s.transport.send(op, s.revision, call, reader.id, body, reader.read); err != nil {
		return nil, err
	}
	if reader.result == nil {
		return nil, arms.Fail(arms.Truncated, nil, "the reply to %s ended before its result", call.method)
	}
	return reader.result, nil
}

// params adds the _meta that the revision and the call need.
func (s *wireSession) params(call call, id int64) []byte {
	var meta []byte
	if s.revision == currentRevision {
		capabilities := noCapabilities
		if call.tasks {
			capabilities = tasksCapabilities
		}
		meta = append(meta, `"io.modelcontextprotocol/protocolVersion":"`+currentRevision+
			`","io.modelcontextprotocol/clientInfo":`+clientInfo+`,"io.modelcontextprotocol/clientCapabilities":`...)
		meta = append(meta, capabilities...)
	}
	if call.progress != nil {
		meta = strconv.AppendInt(nextMember(meta, `"progressToken":`), id, 10)
	}
	params := append(make([]byte, 0, len(call.members)+len(meta)+16), '{')
	params = append(params, call.members...)
	if meta != nil {
		params = append(append(nextMember(params, `"_meta":{`), meta...), '}')
	}
	return append(params, '}')
}

// nextMember appends the start of a member, after a comma unless it is the first.
func nextMember(object []byte, start string) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(object, start...)
}

func member(key, value string) []byte { return append([]byte(`"`+key+`":`), encode(value)...) }

func (s *wireSession) toolCall(tool string, arguments json.RawMessage) call {
	members := append(nextMember(member("name", tool), `"arguments":`), arguments...)
	return call{method: "tools/call", members: members, name: tool, mirrored: mirroredHeaders(s.mirrors[tool], arguments)}
}

func (s *wireSession) callTool(op *arms.Op, tool string, arguments json.RawMessage, progress func(string)) (string, error) {
	call := s.toolCall(tool, arguments)
	call.progress = progress
	result, err := request[toolResult](s, op, call)
	if err != nil {
		return "", err
	}
	return result.text()
}

type toolPage struct {
	Tools []struct {
		Name        string          `json:"name"`
		InputSchema json.RawMessage `json:"inputSchema"`
	} `json:"tools"`
	NextCursor string `json:"nextCursor"`
}

func (s *wireSession) listTools(op *arms.Op, cursor string) (names []string, next string, err error) {
	call := call{method: "tools/list"}
	if cursor != "" {
		call.members = member("cursor", cursor)
	}
	page, err := request[toolPage](s, op, call)
	if err != nil {
		return nil, "", err
	}
	for _, tool := range page.Tools {
		names = append(names, tool.Name)
		s.mirrors[tool.Name] = findMirrors(tool.InputSchema, nil)
	}
	return names, page.NextCursor, nil
}

func (s *wireSession) close() error { return s.transport.close(s.revision) }
