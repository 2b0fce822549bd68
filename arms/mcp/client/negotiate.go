package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wirecost/arms"
)

// The revisions that a caller can ask for: the newest of all, and the newest with a handshake.
const (
	CurrentRevision   = "2026-07-28"
	HandshakeRevision = "2025-11-25"
)

// handshakeRevisions are those that open with initialize, the newest first.
var handshakeRevisions = []string{HandshakeRevision, "2025-06-18", "2025-03-26", "2024-11-05"}

const (
	discoverMethod   = "server/discover"
	initializeMethod = "initialize"
)

// These errors exist only from revision 2026-07-28 on.
const (
	codeHeaderMismatch     = -32020
	codeMissingCapability  = -32021
	codeUnsupportedVersion = -32022
)

// Hints say what an earlier session has found out about a server.
const (
	DiscoverHint  = "discover"  // it answers server/discover, however long it takes to start
	HandshakeHint = "handshake" // it ignores server/discover, or ends at it
	SSEHint       = "sse"       // it speaks the SSE transport
)

// endpointWait is how long a server that refuses a POST gets to show that it speaks the SSE transport.
const endpointWait = 3 * time.Second

// Server is what the client learned at first contact.
type Server struct {
	Revision string
	// Tools, Resources and Prompts are set if the server declares that it has such.
	Tools, Resources, Prompts bool
	// ListChanged is set if it declares that its list of tools may change.
	ListChanged  bool
	Instructions string
	// Tasks is set if the server offers the Tasks extension.
	Tasks bool
	// Hint, given in the Options of a later session, spares it a slow search for the revision or the transport.
	Hint string
}

// capabilities is what a server declares. Some write null or true where an object belongs.
type capabilities struct {
	Tools      any                        `json:"tools"`
	Resources  any                        `json:"resources"`
	Prompts    any                        `json:"prompts"`
	Extensions map[string]json.RawMessage `json:"extensions"`
	// instructions stands beside the capabilities.
	instructions any
}

func (c capabilities) server(revision string) Server {
	tools, _ := c.Tools.(map[string]any)
	instructions, _ := c.instructions.(string)
	return Server{
		ListChanged: tools["listChanged"] == true, Instructions: instructions,
		Revision: revision, Tools: c.Tools != nil, Resources: c.Resources != nil, Prompts: c.Prompts != nil,
		Tasks: revision == CurrentRevision && c.Extensions[TasksExtension] != nil,
	}
}

type discoverResult struct {
	SupportedVersions []string     `json:"supportedVersions"`
	Capabilities      capabilities `json:"capabilities"`
	Instructions      any          `json:"instructions"`
}

type initializeResult struct {
	ProtocolVersion string          `json:"protocolVersion"`
	Capabilities    json.RawMessage `json:"capabilities"`
	Instructions    any             `json:"instructions"`
}

// Open agrees on a revision: the wanted one if possible, or else the newest that
// the server offers. If it returns an *arms.RestartError, the caller must start
// the server again and open a new session with the error's hint.
func (s *Session) Open(op *arms.Op, wanted string) (Server, error) {
	switch hint := s.options.Hint; {
	case s.options.SSE || hint == SSEHint:
		return s.openOverSSE(op, op)
	case s.link.URL() == nil:
		s.current.Store(&connection{transport: newStdioTransport(s)})
		if wanted == "" && hint == "" {
			return s.probeStdio(op)
		} else if hint == HandshakeHint {
			wanted = HandshakeRevision
		}
		server, err := s.negotiate(op, wanted)
		server.Hint = hint
		return server, err
	}
	s.current.Store(&connection{transport: s.newHTTPTransport()})
	if s.options.Probes && wanted == HandshakeRevision {
		_, _ = s.discover(op) // the handshake follows, whatever the answer
	}
	server, err := s.negotiate(op, wanted)
	if !SuggestsSSE(err) {
		return server, err
	}
	brief := &arms.Op{Context: op.Context, Deadline: time.Now().Add(endpointWait)}
	if server, sseErr := s.openOverSSE(brief, op); sseErr == nil || server.Hint == SSEHint {
		return server, sseErr
	}
	if arms.FailureIn(err).Status == http.StatusNotFound {
		err = fmt.Errorf("nothing at this path (url or path usually ends in /mcp or /sse): %w", err)
	}
	return Server{}, err
}

// SuggestsSSE reports whether a server of the SSE transport might fail a handshake over Streamable HTTP in this way.
func SuggestsSSE(err error) bool {
	failure := arms.FailureIn(err)
	statuses := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	return errors.Is(err, errEndpoint) ||
		slices.Contains(statuses, failure.Status) && failure.Kind != arms.SessionLost && !isCurrentError(err)
}

// openOverSSE has one deadline for the stream's first event, and one for the handshake.
func (s *Session) openOverSSE(streamOp, op *arms.Op) (server Server, err error) {
	c := &connection{}
	err = s.step("event stream", func() (err error) {
		c.transport, err = openSSE(streamOp, s)
		return err
	})
	if err != nil {
		return Server{}, err
	}
	s.current.Store(c)
	if server, err = s.negotiate(op, HandshakeRevision); !s.options.SSE {
		server.Hint = SSEHint
	}
	return server, err
}

// step runs a part of the setup, which the report and any error name.
func (s *Session) step(name string, run func() error) error {
	if err := s.link.Step(arms.Step{Name: name}, run); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *Session) negotiate(op *arms.Op, wanted string) (Server, error) {
	found := &discoverResult{}
	if wanted != HandshakeRevision {
		err := s.step(discoverMethod, func() (err error) {
			found, err = s.discover(op)
			return err
		})
		if err != nil {
			return Server{}, err
		}
	}
	return s.choose(op, found)
}

// choose takes the newest revision of those that a server has listed, or lets the handshake find one.
func (s *Session) choose(op *arms.Op, found *discoverResult) (Server, error) {
	c := s.current.Load()
	if slices.Contains(found.SupportedVersions, CurrentRevision) {
		c.revision, found.Capabilities.instructions = CurrentRevision, found.Instructions
		return found.Capabilities.server(CurrentRevision), nil
	}
	offer, err := newestShared(found.SupportedVersions)
	if err == nil {
		err = s.step(initializeMethod, func() error { return s.handshake(op, c, offer, false) })
	}
	return c.declared.server(c.revision), err
}

// newestShared chooses the revision to offer in the handshake.
func newestShared(listed []string) (string, error) {
	for _, revision := range handshakeRevisions {
		if len(listed) == 0 || slices.Contains(listed, revision) {
			return revision, nil
		}
	}
	return "", arms.Fail(arms.RPCError, encode(listed), "bench speaks MCP %s back to %s, and the server offers only",
		CurrentRevision, handshakeRevisions[len(handshakeRevisions)-1])
}

// discover returns no versions for a server that does not know the method.
func (s *Session) discover(op *arms.Op) (*discoverResult, error) {
	c := &connection{transport: s.current.Load().transport, revision: CurrentRevision}
	found, err := callOn[discoverResult](s, c, op, request{method: discoverMethod})
	if listed := listedVersions(err); listed != nil {
		refused := func(revision string) bool { return revision == CurrentRevision }
		return &discoverResult{SupportedVersions: slices.DeleteFunc(listed, refused)}, nil
	}
	if notUnderstood(arms.FailureIn(err)) && !isCurrentError(err) {
		return &discoverResult{}, nil
	}
	return found, err
}

// listedVersions returns the revisions that a server names when it refuses another.
func listedVersions(err error) []string {
	var data struct {
		Supported []string `json:"supported"`
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		_ = json.Unmarshal(refusal.Data, &data) // data of another shape lists none
	}
	return data.Supported
}

// isCurrentError reports whether an error shows that the server knows revision 2026-07-28.
func isCurrentError(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains([]int{codeHeaderMismatch, codeMissingCapability, codeUnsupportedVersion}, refusal.Code)
}

// notUnderstood tells a server that did not understand a request from one that
// is out of reach, is busy, or wants credentials.
func notUnderstood(failure arms.Failure) bool {
	switch failure.Kind {
	case arms.RPCError, arms.Malformed, arms.WrongID, arms.Truncated:
		return true
	}
	return slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented,
	}, failure.Status)
}

// handshake opens a session on a connection that nobody else uses yet.
func (s *Session) handshake(op *arms.Op, c *connection, offer string, side bool) error {
	revision, err := s.initialize(op, c, offer, side)
	if err != nil {
		return err
	}
	return s.confirm(op, c, revision, side)
}

// initialize returns the revision that the server chose.
func (s *Session) initialize(op *arms.Op, c *connection, offer string, side bool) (string, error) {
	params := members{}.
		add("protocolVersion", encode(offer)).
		add("capabilities", s.options.capabilities().object()).
		add("clientInfo", []byte(clientInfo))
	result, err := callOn[initializeResult](s, c, op, request{method: initializeMethod, params: params, side: side})
	if older, _ := newestShared(listedVersions(err)); older != "" && older < offer {
		return s.initialize(op, c, older, side) // revisions are dates, so they sort as text
	}
	switch {
	case err != nil:
		return "", err
	case !slices.Contains(handshakeRevisions, result.ProtocolVersion):
		return "", arms.Fail(arms.Malformed, nil, "the server chose the unknown revision %q", result.ProtocolVersion)
	}
	_ = json.Unmarshal(result.Capabilities, &c.declared) // capabilities of another shape declare nothing
	c.declared.instructions = result.Instructions
	return result.ProtocolVersion, nil
}

// confirm ends the handshake.
func (s *Session) confirm(op *arms.Op, c *connection, revision string, side bool) error {
	const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	c.revision = revision
	err := s.send(op, c, request{revision: revision, body: []byte(initialized), side: side}, ignore)
	if streamable, ok := c.transport.(*httpTransport); ok && err == nil && s.options.Foreign {
		streamable.listen(op, revision)
	}
	return err
}
