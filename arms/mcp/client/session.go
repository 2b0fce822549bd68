// Package client speaks MCP to one server, with no SDK in between. Both the
// wire client, which is measured, and the lifecycle checks are built on it.
//
// A Session has one method for each request of the protocol. It hides two
// choices from its callers. One is the revision: 2026-07-28 repeats the client's
// identity in every request, while earlier revisions state it once, in a
// handshake. The other is the transport: Streamable HTTP, stdio, or the older SSE.
//
// A Session also does what a server expects of any client. It answers the
// server's requests, cancels the calls that it gives up, and renews a session
// that the server has lost. All that is side traffic, which the link counts apart.
//
// Requests are put together from bytes, so that they are the same in every run
// and cheap to make. Every error from a server holds an *arms.Failure.
package client

import (
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

// Name and Version are how the client introduces itself.
const (
	Name    = "wirecost"
	Version = "1"
)

const clientInfo = `{"name":"` + Name + `","version":"` + Version + `"}`

// Options adjust a Session.
type Options struct {
	// Foreign says that someone else wrote the server. It may then send requests
	// of its own, so over HTTP the session holds the standing stream for them.
	Foreign bool
	// SSE chooses the HTTP+SSE transport of revision 2024-11-05.
	SSE bool
	// Hint comes from an earlier Open with the same server.
	Hint string
	// Tools comes from an earlier ListTools with the same server, for a session that may not list them.
	Tools []arms.Tool
	// Elicitation tells the server that it may ask questions, and Roots that it may ask for the client's folders.
	Elicitation, Roots bool
	// Answers, if set, lets the session see a call through its questions. Without it, those end the call.
	Answers *Answers
	// Probes sends server/discover even if the handshake is wanted, as a client does that knows nothing of the server.
	Probes bool
	// IDOffset is added to the requests' ids, which count from one.
	IDOffset int64
	// Trace, if set, sees each request whose reply does not come back from the
	// link's Do, with the last message of that reply. Calls may overlap.
	Trace func(request, reply []byte, err error)
}

// Session is a client's conversation with one server. Open must run
// alone. After it, many goroutines may use the session at once.
type Session struct {
	link    arms.Link
	sender  *sideSender
	options Options
	mirrors atomic.Pointer[map[string][]mirror] // by tool
	lastID  atomic.Int64

	current  atomic.Pointer[connection]
	renewing sync.Mutex
}

// connection is one of the server's sessions. If the server loses it, the Session opens another.
type connection struct {
	transport
	// revision is empty until the setup has settled it.
	revision string
	// declared comes from the handshake, if there was one.
	declared capabilities
}

// transport carries messages to a server and back.
type transport interface {
	// send passes the messages that answer a request to each, until each returns arms.ErrDone.
	send(op *arms.Op, r request, each func([]byte) error) error
	// post sends a reply or a cancellation as side traffic, and does not wait.
	post(revision string, body []byte)
	// lost reports whether the server no longer has the session.
	lost() bool
	close(op *arms.Op, revision string) error
}

var errClosed = arms.Fail(arms.Connection, nil, "the client is closed")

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
	// side keeps the request out of the operations' traffic.
	side bool

	// The session fills in the rest. A notification has the id zero.
	id       int64
	revision string
	body     []byte
}

func (r request) opensSession() bool {
	return r.method == discoverMethod || r.method == initializeMethod
}

func (r request) linkFor(link arms.Link) arms.Link {
	if r.side {
		return link.Side()
	}
	return link
}

// NewSession returns a session that has sent nothing yet. It uses the link's
// pipes if the link has no URL.
func NewSession(link arms.Link, options Options) *Session {
	s := &Session{link: link, options: options}
	s.UseTools(options.Tools)
	s.sender = &sideSender{link: link.Side(), slots: make(chan struct{}, sideConnections)}
	s.lastID.Store(options.IDOffset)
	return s
}

func (s *Session) newHTTPTransport() *httpTransport {
	return &httpTransport{link: s.link, owner: s}
}

// Close ends the session. The link stays open.
func (s *Session) Close(op *arms.Op) error {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	c := s.current.Swap(nil)
	if c == nil {
		return nil
	}
	return c.close(op, c.revision)
}

// End is Close, whose request is always an operation's.
func (s *Session) End(op *arms.Op) error { return s.Close(op) }

// call sends a request and returns its result. It never repeats a request:
// the call that finds the session lost fails, and later calls have a new one.
func call[R any](s *Session, op *arms.Op, r request) (*R, error) {
	c, err := s.connection(op)
	if err != nil {
		return nil, err
	}
	result, err := callOn[R](s, c, op, r)
	if err != nil && c.lost() {
		_, _ = s.connection(op) // renewed now, the next call need not wait; if this fails, that call tries again
	}
	return result, err
}

// connection returns the current connection, which it first renews if it is lost.
func (s *Session) connection(op *arms.Op) (*connection, error) {
	if c := s.current.Load(); c != nil && !c.lost() {
		return c, nil
	}
	s.renewing.Lock()
	defer s.renewing.Unlock()
	old := s.current.Load()
	if old == nil {
		return nil, errClosed
	} else if !old.lost() {
		return old, nil
	}
	// An Op of its own keeps the renewal off the caller's clock.
	renewed, err := s.renew(&arms.Op{Context: op.Context, Deadline: op.Deadline}, old)
	if err != nil {
		return nil, fmt.Errorf("renewing the lost session: %w", err)
	}
	s.current.Store(renewed)
	s.link.Count(arms.Traffic{Renewals: 1})
	return renewed, nil
}

func (s *Session) renew(op *arms.Op, old *connection) (_ *connection, err error) {
	_ = old.close(op, old.revision) // a lost session takes no request to close
	c := &connection{transport: s.newHTTPTransport()}
	if _, overSSE := old.transport.(*sseTransport); overSSE {
		if c.transport, err = openSSE(op, s); err != nil {
			return nil, err
		}
	}
	if err := s.handshake(op, c, old.revision, true); err != nil {
		_ = c.close(op, c.revision) // the first error is the one to tell
		return nil, err
	}
	return c, nil
}

func callOn[R any](s *Session, c *connection, op *arms.Op, r request) (*R, error) {
	r.id, r.revision = s.lastID.Add(1), c.revision
	r.body = jsonrpc.Request(r.id, r.method, s.paramsWithMeta(r).object())
	reader := replyReader[R]{id: r.id, progress: r.progress}
	reader.serve = func(message envelope) error { return s.serve(c.transport, c.revision, op, message) }
	err := s.send(op, c, r, reader.read)
	switch {
	case err != nil:
		expired := !op.Deadline.IsZero() && time.Now().After(op.Deadline)
		if expired || op.Context.Err() != nil {
			c.cancel(r, op.HangsUp)
		}
		return nil, withErrorCode(err)
	case reader.result == nil:
		return nil, arms.Fail(arms.Truncated, nil, "the reply to %s ended before its result", r.method)
	}
	return reader.result, nil
}

// cancel tells the server that the client has given up on a request.
func (c *connection) cancel(r request, hangsUp bool) {
	// Over HTTP, revision 2026-07-28 cancels by closing the reply, which the link has done. So does a hang-up,
	// unless all replies share one channel.
	_, streamable := c.transport.(*httpTransport)
	if streamable && (r.revision == CurrentRevision || hangsUp) || r.opensSession() {
		return
	}
	const notification = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`
	c.post(r.revision, fmt.Appendf(nil, notification, r.id))
}

func (s *Session) send(op *arms.Op, c *connection, r request, each func([]byte) error) error {
	if _, streamable := c.transport.(*httpTransport); streamable || s.options.Trace == nil {
		return c.send(op, r, each)
	}
	var reply []byte
	err := c.send(op, r, func(message []byte) error {
		reply = message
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
		own := s.options.capabilities()
		if r.tasks {
			own = own.add("extensions", []byte(`{"`+TasksExtension+`":{}}`))
		}
		meta = make(members, 0, 256).
			add(prefix+"protocolVersion", []byte(`"`+CurrentRevision+`"`)).
			add(prefix+"clientInfo", []byte(clientInfo)).
			add(prefix+"clientCapabilities", own.object())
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
