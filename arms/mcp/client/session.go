// Package client speaks MCP to one server, with no SDK in between. Both the
// wire client, which is measured, and the lifecycle checks are built on it.
//
// A Session has one method for each request of the protocol. It hides two
// choices from its callers. One is the revision: 2026-07-28 repeats the client's
// identity in every request, while earlier revisions state it once, in a
// handshake. The other is the transport, which carries the messages.
//
// Requests are put together from bytes, so that they are the same in every run
// and cheap to make. Every error from a server holds an *arms.Failure.
package client

import (
	"encoding/json"
	"strconv"
	"sync/atomic"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

// Name and Version are how the client introduces itself.
const Name, Version = "wirecost", "1"

const clientInfo = `{"name":"` + Name + `","version":"` + Version + `"}`

// Options adjust a Session. The zero value suits a measurement.
type Options struct {
	// Elicitation tells a server of revision 2026-07-28 that it may ask questions.
	Elicitation bool
	// IDOffset is added to the requests' ids, which count from one.
	IDOffset int64
	// Trace, if set, sees each request with the last message of its reply.
	Trace func(request, reply []byte, err error)
}

// Session is a client's conversation with one server. Open and ListTools must
// run alone. After them, many goroutines may use the session at once.
type Session struct {
	link      arms.Link
	options   Options
	transport transport
	// revision is empty while the handshake has not yet settled it.
	revision string
	mirrors  map[string][]mirror // by tool
	lastID   atomic.Int64
}

// transport carries messages to a server and back.
type transport interface {
	// send passes the messages that answer a request to each, until each returns arms.ErrDone.
	send(op *arms.Op, r request, each func([]byte) error) error
	close(op *arms.Op, revision string) error
}

// request is one request or notification.
type request struct {
	method string
	// params holds the members of the params object, without _meta.
	params members
	// name and mirrored go into the routing headers of revision 2026-07-28.
	name     string
	mirrored []arms.Header
	// tasks declares the Tasks extension.
	tasks    bool
	progress func(message string)

	// The session fills in the rest. A notification has the id zero.
	id       int64
	revision string
	body     []byte
}

// NewSession returns a session that has sent nothing yet. It uses the link's
// pipes if the link has no URL.
func NewSession(link arms.Link, options Options) *Session {
	s := &Session{link: link, options: options, mirrors: map[string][]mirror{}}
	s.lastID.Store(options.IDOffset)
	if link.URL() == nil {
		s.transport = newPipeTransport(link)
	} else {
		s.transport = &httpTransport{link: link}
	}
	return s
}

// Close ends the session. The link stays open.
func (s *Session) Close(op *arms.Op) error { return s.transport.close(op, s.revision) }

// call sends a request and returns its result.
func call[R any](s *Session, op *arms.Op, r request) (*R, error) {
	r.id, r.revision = s.lastID.Add(1), s.revision
	r.body = jsonrpc.Request(r.id, r.method, s.paramsWithMeta(r).object())
	reader := replyReader[R]{id: r.id, progress: r.progress}
	if err := s.send(op, r, reader.read); err != nil {
		return nil, withErrorCode(err)
	}
	if reader.result == nil {
		return nil, arms.Fail(arms.Truncated, nil, "the reply to %s ended before its result", r.method)
	}
	return reader.result, nil
}

func (s *Session) send(op *arms.Op, r request, each func([]byte) error) error {
	if s.options.Trace == nil {
		return s.transport.send(op, r, each)
	}
	var reply []byte
	err := s.transport.send(op, r, func(message []byte) error {
		reply = append(reply[:0], message...)
		return each(message)
	})
	s.options.Trace(r.body, reply, err)
	return err
}

// paramsWithMeta adds the _meta that the revision and the request need.
func (s *Session) paramsWithMeta(r request) members {
	var meta members
	if r.revision == CurrentRevision {
		const prefix = "io.modelcontextprotocol/"
		var capabilities members
		if s.options.Elicitation {
			capabilities = capabilities.add("elicitation", []byte(`{"form":{}}`))
		}
		if r.tasks {
			capabilities = capabilities.add("extensions", []byte(`{"`+TasksExtension+`":{}}`))
		}
		meta = make(members, 0, 256).
			add(prefix+"protocolVersion", []byte(`"`+CurrentRevision+`"`)).
			add(prefix+"clientInfo", []byte(clientInfo)).
			add(prefix+"clientCapabilities", capabilities.object())
	}
	if r.progress != nil {
		meta = meta.add("progressToken", strconv.AppendInt(nil, r.id, 10))
	}
	if meta == nil {
		return r.params
	}
	return r.params.add("_meta", meta.object())
}

// members is a JSON object that is being written: all but its closing brace.
type members []byte

// add appends a member whose value is JSON already. The key must need no escaping.
func (m members) add(key string, value []byte) members {
	separator := byte(',')
	if len(m) == 0 {
		separator = '{'
	}
	m = append(append(m, separator, '"'), key...)
	return append(append(m, '"', ':'), value...)
}

func (m members) object() []byte {
	if len(m) == 0 {
		return []byte("{}")
	}
	return append(m, '}')
}

// encode is for values that always marshal, such as strings and JSON that was read before.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
