package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wirecost/arms"
)

// handshakeRevisions are those that open with initialize. They agree on all that the client uses.
var handshakeRevisions = []string{handshakeRevision, "2025-06-18", "2025-03-26", "2024-11-05"}

type discovery struct {
	SupportedVersions []string `json:"supportedVersions"`
	Capabilities      struct {
		Extensions map[string]json.RawMessage `json:"extensions"`
	} `json:"capabilities"`
}

type initialization struct {
	ProtocolVersion string `json:"protocolVersion"`
}

func (s *wireSession) open(op *arms.Op, wanted string) (greeting, error) {
	if wanted != handshakeRevision {
		var found *discovery
		err := s.link.Step(arms.Step{Name: "server/discover"}, func() (err error) {
			found, err = s.discover(op)
			return err
		})
		if err != nil {
			return greeting{}, fmt.Errorf("server/discover: %w", err)
		}
		if slices.Contains(found.SupportedVersions, currentRevision) {
			return greeting{revision: currentRevision, tasks: found.Capabilities.Extensions[tasksExtension] != nil}, nil
		}
	}
	if err := s.link.Step(arms.Step{Name: "initialize"}, func() error { return s.shakeHands(op) }); err != nil {
		if failure, ok := errors.AsType[*arms.Failure](err); ok && failure.Status == http.StatusNotFound {
			err = fmt.Errorf("nothing at this path (url or path usually ends in /mcp): %w", err)
		}
		return greeting{}, fmt.Errorf("initialize: %w", err)
	}
	return greeting{revision: s.revision}, nil
}

// discover returns no versions for a server that does not know the method.
func (s *wireSession) discover(op *arms.Op) (*discovery, error) {
	probe := *op
	if s.pipes && !op.Deadline.IsZero() {
		// On pipes, such a server may say nothing at all: keep time for the handshake.
		probe.Deadline = time.Now().Add(time.Until(op.Deadline) / 2)
	}
	s.revision = currentRevision
	found, err := request[discovery](s, &probe, call{method: "server/discover"})
	if err != nil && s.suggestsHandshake(err) {
		return &discovery{}, nil
	}
	return found, err
}

// suggestsHandshake tells a server that did not understand from one that is
// out of reach, busy, or wants credentials.
func (s *wireSession) suggestsHandshake(err error) bool {
	var failure *arms.Failure
	if !errors.As(err, &failure) {
		return false
	}
	switch failure.Kind {
	case arms.RPCError, arms.Malformed, arms.WrongID, arms.Truncated:
		return true
	case arms.Timeout:
		return s.pipes
	}
	return slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented,
	}, failure.Status)
}

func (s *wireSession) shakeHands(op *arms.Op) error {
	const members = `"protocolVersion":"` + handshakeRevision + `","capabilities":` + noCapabilities + `,"clientInfo":` + clientInfo
	s.revision = ""
	result, err := request[initialization](s, op, call{method: "initialize", members: []byte(members)})
	if err != nil {
		return err
	}
	if !slices.Contains(handshakeRevisions, result.ProtocolVersion) {
		return arms.Fail(arms.Malformed, nil, "the server chose the unknown revision %q", result.ProtocolVersion)
	}
	s.revision = result.ProtocolVersion
	const method = "notifications/initialized"
	body := []byte(`{"jsonrpc":"2.0","method":"` + method + `"}`)
	return s.transport.send(op, s.revision, call{method: method}, 0, body, ignore)
}

func ignore([]byte) error { return nil }
