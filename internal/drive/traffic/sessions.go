package traffic

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/store/measure"
)

// openingAtOnce is how many sessions are opened or closed at a time. A burst would
// leave buffers in the server, which are not the memory of a session.
const openingAtOnce = 4

// Open opens this driver's share of the condition's sessions, of which the round's own is the first.
// With fresh, the server has had no load that left it spare memory, and its growth is measured.
func (a *Arm) Open(ctx context.Context, fresh bool) error {
	drivers := max(a.load.Share.Count, 1)
	count := (a.load.Sessions + drivers - 1 - a.load.Share.Index) / drivers
	if count <= 1 {
		return nil
	}
	first := a.config.Session
	var before int64
	if fresh && drivers == 1 { // several drivers would each see the others' sessions
		before = first.Server.Resident()
	}
	further := make([]*session.Session, count-1)
	opening, failed := errgroup.WithContext(ctx)
	opening.SetLimit(openingAtOnce)
	for i := 0; i < len(further) && failed.Err() == nil; i++ {
		opening.Go(func() (err error) {
			further[i], err = first.Another(ctx, first.Server, a.load.Timeout, a.load.Condition)
			if err != nil {
				return fmt.Errorf("cannot open session %d of %d: %w", i+2, count, err)
			}
			further[i].Share = first.Share
			return nil
		})
	}
	err := opening.Wait()
	for _, opened := range further {
		if opened != nil {
			a.sessions = append(a.sessions, opened)
		}
	}
	if before > 0 {
		if after := first.Server.Resident(); after > 0 {
			a.memory = &measure.SessionMemory{Opened: len(further), RSSGrowth: after - before}
		}
	}
	if !a.load.Use().Reuse {
		for _, opened := range a.sessions {
			opened.Link.SetReuse(false)
		}
	}
	return err
}

// Prime spreads so many open connections over the sessions. Passes that connect open their own.
func (a *Arm) Prime(count int, deadline time.Time) {
	if a.load.Traffic.Has(arms.ActionConnect) {
		return
	}
	for _, open := range a.sessions {
		// If this fails, so will the operations, and they are counted.
		_ = open.Prime((count+len(a.sessions)-1)/len(a.sessions), deadline)
	}
}

// sessionOf gives a driver's operations to its sessions in turn.
func (a *Arm) sessionOf(seq int) *session.Session {
	return a.sessions[a.load.Number(seq)/max(a.load.Share.Count, 1)%len(a.sessions)]
}

// SessionMemory returns what Open measured, or nil.
func (a *Arm) SessionMemory() *measure.SessionMemory { return a.memory }

// Close ends the sessions that Open has opened.
func (a *Arm) Close() {
	var closing errgroup.Group
	closing.SetLimit(16 * openingAtOnce)
	for _, open := range a.sessions[1:] {
		closing.Go(func() error {
			open.Close()
			return nil
		})
	}
	_ = closing.Wait() // none returns an error
	a.sessions = a.sessions[:1]
}
