package client

import (
	"encoding/json"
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

// handshakeRevisions are those that open with initialize.
var handshakeRevisions = []string{HandshakeRevision, "2025-06-18", "2025-03-26", "2024-11-05"}

// Server is what a server says of itself at first contact.
type Server struct {
	Revision string
	// Tasks is set if the server offers the Tasks extension.
	Tasks bool
}

type discoverResult struct {
	SupportedVersions []string `json:"supportedVersions"`
	Capabilities      struct {
		Extensions map[string]json.RawMessage `json:"extensions"`
	} `json:"capabilities"`
}

type initializeResult struct {
	ProtocolVersion string `json:"protocolVersion"`
}

// Open agrees on a revision: the wanted one if possible, or else the newest that the server offers.
func (s *Session) Open(op *arms.Op, wanted string) (Server, error) {
	if wanted != HandshakeRevision {
		var found *discoverResult
		err := s.link.Step(arms.Step{Name: "server/discover"}, func() (err error) {
			found, err = s.discover(op)
			return err
		})
		if err != nil {
			return Server{}, fmt.Errorf("server/discover: %w", err)
		}
		if slices.Contains(found.SupportedVersions, CurrentRevision) {
			return Server{Revision: CurrentRevision, Tasks: found.Capabilities.Extensions[TasksExtension] != nil}, nil
		}
	}
	if err := s.link.Step(arms.Step{Name: "initialize"}, func() error { return s.handshake(op) }); err != nil {
		if failureIn(err).Status == http.StatusNotFound {
			err = fmt.Errorf("nothing at this path (url or path usually ends in /mcp): %w", err)
		}
		return Server{}, fmt.Errorf("initialize: %w", err)
	}
	return Server{Revision: s.revision}, nil
}

// discover returns no versions for a server that does not know the method.
func (s *Session) discover(op *arms.Op) (*discoverResult, error) {
	probe, pipes := *op, s.link.URL() == nil
	if pipes && !op.Deadline.IsZero() {
		// On pipes, such a server may say nothing at all, so keep time for the handshake.
		probe.Deadline = time.Now().Add(time.Until(op.Deadline) / 2)
	}
	s.revision = CurrentRevision
	found, err := call[discoverResult](s, &probe, request{method: "server/discover"})
	if failure := failureIn(err); notUnderstood(failure) || pipes && failure.Kind == arms.Timeout {
		return &discoverResult{}, nil
	}
	return found, err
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

func (s *Session) handshake(op *arms.Op) error {
	const params = `{"protocolVersion":"` + HandshakeRevision + `","capabilities":{},"clientInfo":` + clientInfo
	s.revision = ""
	result, err := call[initializeResult](s, op, request{method: "initialize", params: members(params)})
	if err != nil {
		return err
	}
	if !slices.Contains(handshakeRevisions, result.ProtocolVersion) {
		return arms.Fail(arms.Malformed, nil, "the server chose the unknown revision %q", result.ProtocolVersion)
	}
	s.revision = result.ProtocolVersion
	const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	return s.send(op, request{revision: s.revision, body: []byte(initialized)}, ignore)
}
