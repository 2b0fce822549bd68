package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"wirecost/arms"
	"wirecost/internal/drive/oauth"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
)

// SeeksPath reports whether only a session can tell at which path an arm's server answers.
func SeeksPath(protocol *arms.Protocol, arm plan.Arm) bool {
	origin := arm.Server().Origin
	return (origin == plan.FromCommand || origin == plan.FromImage) && arm.Path == "" && protocol.Path != "" &&
		!arm.OnPipes(protocol)
}

// reach connects at the arm's path. Without one it tries the root and the protocol's
// usual path, and leaves the one that works in the server's URL.
func (s *Session) reach(ctx context.Context, options Options) (err error) {
	if !SeeksPath(s.protocol, s.arm) {
		return s.signIn(ctx, options)
	}
	paths := []string{"/", s.protocol.Path}
	if s.memory.path != "" {
		paths = []string{s.memory.path}
	} else if s.arm.Auth == plan.OAuth { // a guard answers at the root too, and the sign-in would be for that
		paths = []string{s.protocol.Path, "/"}
	}
	for _, path := range paths {
		if s.Server.URL.Path != path { // further sessions share the server, and find the path set
			s.Server.URL = new(*s.Server.URL)
			s.Server.URL.Path = path
		}
		atPath := s.signIn(ctx, options)
		if atPath == nil {
			s.memory.path = path
			return nil
		}
		failure, ok := errors.AsType[*arms.Failure](atPath)
		if !ok || failure.Status == 0 && failure.Kind != arms.Malformed && failure.Kind != arms.Truncated {
			return atPath
		}
		if err == nil || failure.Status != http.StatusNotFound {
			err = atPath
		}
	}
	if len(paths) > 1 {
		err = fmt.Errorf("tried %s and %s (path names another): %w", paths[0], paths[1], err)
	}
	return err
}

// signIn connects. If that takes a sign-in, it then starts afresh, so that every round has the same setup.
func (s *Session) signIn(ctx context.Context, options Options) error {
	attempt := func() error {
		if s.Link != nil && options.Transcript != nil {
			options.Transcript.Take()
		}
		err := s.connect(ctx, options)
		if err != nil && s.Link != nil {
			s.Link.Close()
		}
		return err
	}
	if s.Signer = options.signer; s.Signer != nil || s.arm.Auth != plan.OAuth {
		return attempt()
	}
	s.Signer = oauth.KeyringOf(ctx).Signer(oauth.Client{
		Server: cmp.Or(s.arm.URL, fmt.Sprint(s.arm.Image, s.arm.Command, s.Server.URL.Path)),
		ID:     s.arm.ClientID, Secret: s.arm.ClientSecret, CAFile: s.arm.CAFile,
	}, options.Timeout)
	return s.Signer.Try(s.Server.URL, attempt)
}

// Bearer returns the Signer as a link takes it, or nil.
func (s *Session) Bearer() wire.Bearer {
	if s.Signer == nil {
		return nil
	}
	return s.Signer
}
