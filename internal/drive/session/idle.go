package session

import (
	"context"

	"wirecost/arms"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// Idle returns a session without a server, for an arm that is in no window of a round.
// If its runtime lacks all that the plan asks of it, its server might not even start.
func Idle(ctx context.Context, arm plan.Arm) *Session {
	s := &Session{Server: &server.Server{}, Link: wire.NewLink(ctx, wire.Config{}), arm: arm, memory: &Memory{}}
	s.Client, s.scrubber = idleClient{}, arm.Scrubber
	return s
}

// idleClient is never given an operation.
type idleClient struct{ arms.Client }

func (idleClient) Info() arms.Info { return arms.Info{} }
func (idleClient) Close() error    { return nil }
