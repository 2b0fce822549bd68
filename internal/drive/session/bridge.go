package session

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/bridge"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// usesBridge reports whether the arm's client is a process of its own.
func (s *Session) usesBridge() bool { return s.arm.Config().SDKClient && s.Server.Client != nil }

// connectBridge starts the official client of the server's runtime on the session's link.
func (s *Session) connectBridge(
	ctx context.Context, headers []arms.Header, receiverTLS *tls.Config, options Options,
) error {
	if options.Transcript != nil && s.Server.Credentials != nil {
		return plan.Invalid(errors.New(
			"this client encrypts in its own process, so its messages cannot be shown; leave out tls or client"))
	}
	wanted := bridge.Options{Config: s.arm.Config(), Headers: headers, Timeout: options.Timeout}
	wanted.Config.WholeResult = !s.Exact
	if options.Push {
		wanted.Receiver = &wire.ReceiverConfig{Listen: s.arm.CallbackListen, URL: s.arm.CallbackURL, TLS: receiverTLS}
	}
	client, err := bridge.Start(ctx, s.Server, s.Link, wanted)
	if err != nil {
		return err
	}
	s.Client, s.bridge = client, client
	total := s.Counts()
	s.Setup = measure.Setup{Total: total}
	if total.RoundTrips > 0 {
		s.Setup.Steps = []measure.SetupStep{{Name: "connect", Counts: total}}
	}
	return nil
}

// Prime opens connections ahead of a window. A client in another process opens its own.
func (s *Session) Prime(count int, deadline time.Time) error {
	if s.bridge != nil {
		return nil
	}
	return s.Link.Prime(count, deadline)
}

// ClientCPU returns the CPU time of a client in another process, as of the latest Counts.
func (s *Session) ClientCPU() time.Duration {
	if s.bridge == nil {
		return 0
	}
	return s.bridge.CPU()
}

// Err says how the server or the client's process ended, if either has.
func (s *Session) Err() error {
	if err := s.Server.Err(); err != nil || s.bridge == nil {
		return err
	}
	return s.bridge.Err()
}
