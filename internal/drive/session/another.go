package session

import (
	"context"
	"net/http"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// Another opens one more session of the arm, with its own server or with a new
// one. It does only the discovery or handshake. Many goroutines may call it at once.
func (s *Session) Another(
	ctx context.Context, target *server.Server, timeout time.Duration, c plan.Condition,
) (*Session, error) {
	options := Options{Timeout: timeout, Push: c.Mode == arms.Push, Memory: new(*s.memory), Setup: arms.SetupHandshake}
	options.tools, options.signer, options.probes = s.Client.Info().Tools, s.Signer, c.Untimed
	return Open(ctx, s.protocol, s.arm, target, options)
}

// TrialWith is Trial for other calls than the arm's own. The function makes them, and returns the first failure.
func (s *Session) TrialWith(perform func() *arms.Failure) error {
	err := s.Signer.Try(s.Server.URL, func() error {
		return s.Link.DuringSetup(func() error {
			if f := perform(); f != nil &&
				(f.Kind == arms.TLS || f.Status == http.StatusUnauthorized || f.Status == http.StatusForbidden) {
				return f
			}
			return nil
		})
	})
	if s.memory.detours = s.Link.Detours(); err != nil {
		return s.Explain(err)
	}
	return nil
}
