package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/arms"
)

// discoverWait is how long a running server on stdio may take to answer server/discover.
const discoverWait = time.Second

// probeStdio finds the revision of a process that the client meets for the first time.
//
// Silence after server/discover has two causes: the server is still starting, or
// it ignores what it does not know. No length of wait can tell them apart. So
// after a short wait the client sends initialize, which every server answers in
// some way once it is running. Only silence that outlasts this answer counts.
func (s *Session) probeStdio(op *arms.Op) (Server, error) {
	ctx, cancel := context.WithCancel(op.Context)
	discovered := make(chan struct{})
	defer func() {
		cancel()
		<-discovered
	}()
	var found *discoverResult
	var discoverErr error
	answeredWithin := func(wait time.Duration) bool {
		select {
		case <-discovered:
			return true
		case <-time.After(wait):
			return false
		}
	}
	var answered bool
	_ = s.link.Step(arms.Step{Name: discoverMethod}, func() error {
		go func() {
			defer close(discovered)
			found, discoverErr = s.discover(&arms.Op{Context: ctx, Deadline: op.Deadline})
		}()
		answered = answeredWithin(discoverWait)
		return nil
	})
	if answered && discoverErr != nil {
		return Server{}, discoverFailure(discoverErr)
	} else if answered {
		server, err := s.choose(op, found)
		server.Hint = DiscoverHint
		return server, err
	}

	c := s.current.Load()
	server := Server{Hint: DiscoverHint}
	err := s.link.Step(arms.Step{Name: initializeMethod}, func() error {
		revision, err := s.initialize(op, c, HandshakeRevision, false)
		switch {
		case !answeredWithin(discoverWait):
			if isCurrentError(err) {
				return &arms.RestartError{Hint: DiscoverHint, Err: err}
			}
			server.Hint = HandshakeHint
		case discoverErr != nil:
			return discoverFailure(discoverErr)
		case slices.Contains(found.SupportedVersions, CurrentRevision):
			// The handshake may have tied this process to an older revision.
			return &arms.RestartError{Hint: DiscoverHint, Err: errors.New("the server was slow to start")}
		}
		if server.Revision = revision; err == nil {
			err = s.confirm(op, c, revision, false)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", initializeMethod, err)
		}
		return nil
	})
	return server, err
}

// discoverFailure asks for a restart if the server has ended, as some do unless the first request is initialize.
func discoverFailure(err error) error {
	err = fmt.Errorf("%s: %w", discoverMethod, err)
	if arms.FailureIn(err).Kind == arms.Connection {
		return &arms.RestartError{Hint: HandshakeHint, Err: err}
	}
	return err
}
