package server

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"wirecost/internal/plan"
)

// ColdStarter is a Launcher that can time the start of a server, and run several servers of one arm at once.
type ColdStarter interface {
	// StartCold is Start without any warming. It sets the server's Began and Ready.
	StartCold(ctx context.Context, arm plan.Arm) (*Server, error)
}

// StartCold implements ColdStarter.
func (l *Local) StartCold(ctx context.Context, arm plan.Arm) (*Server, error) {
	cold := *l
	cold.cold = true
	return cold.Start(ctx, arm)
}

// finestPoll is how often a cold start is looked at.
const finestPoll = 200 * time.Microsecond

// pollAfter returns the wait before the next try of a port. For a cold start
// that is half a percent of the time so far, since each try takes CPU from the server.
func pollAfter(began time.Time, cold bool) time.Duration {
	if cold {
		return max(finestPoll, time.Since(began)/200)
	}
	return 10 * time.Millisecond
}

// ReadyAt returns when the server could first take a request. A command on pipes
// shows that only by reading its first message, so ask once that has been answered.
func (s *Server) ReadyAt() time.Time {
	if watch, ok := s.Pipes.(*firstRead); ok {
		watch.mu.Lock()
		defer watch.mu.Unlock()
		if watch.lastUnread.After(s.Ready) {
			return watch.lastUnread
		}
	}
	return s.Ready
}

// firstRead watches the pipe to a server's standard input until the server has emptied it once.
type firstRead struct {
	io.ReadWriteCloser
	input *os.File
	begin sync.Once

	mu sync.Mutex
	// lastUnread is the last time at which the first message was seen waiting.
	lastUnread time.Time
	emptied    bool
}

func (f *firstRead) Write(p []byte) (int, error) {
	n, err := f.ReadWriteCloser.Write(p)
	f.begin.Do(func() {
		go func() {
			for f.stillUnread() {
				nap(finestPoll)
			}
		}()
	})
	return n, err
}

// Read looks too, or the client's second message could be taken for its first.
func (f *firstRead) Read(p []byte) (int, error) {
	n, err := f.ReadWriteCloser.Read(p)
	f.mu.Lock()
	waiting := !f.lastUnread.IsZero()
	f.mu.Unlock()
	if waiting {
		f.stillUnread()
	}
	return n, err
}

func (f *firstRead) stillUnread() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if f.emptied = f.emptied || !hasUnread(f.input); !f.emptied {
		f.lastUnread = now
	}
	return !f.emptied
}
