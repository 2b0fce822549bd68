package wire

import (
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
)

const (
	// lingerTime is how long a server gets to end a reply after its last message
	// of interest. Reading to the end keeps the connection and counts every byte.
	lingerTime = 100 * time.Millisecond
	// promptEnd is how soon a stream must end for its operation to wait for that.
	promptEnd = 5 * time.Millisecond
)

// streamEnds tracks how someone else's server ends its streams. Most end them
// with the result, and the operation then reads the end itself, which costs no
// goroutine and no connection. For a server that does not, the waiting moves to
// the background, so that the operation's slot is free as soon as the result is in.
type streamEnds struct {
	// late is set if the latest stream outlived its result, and never if it had to be cut off.
	late, never atomic.Bool
	// lingering counts the streams whose end is being waited for in the background.
	lingering atomic.Int64
	// unfinished is held for reading by each exchange that runs in the background.
	unfinished sync.RWMutex
}

// Drain returns once the rest of every reply has been read and counted.
func (l *Link) Drain() {
	l.ends.unfinished.Lock()
	defer l.ends.unfinished.Unlock()
}

// runDetached returns at the reply's last message of interest, and leaves the rest to a goroutine.
func (e *exchange) runDetached() (arms.Response, error) {
	type outcome struct {
		response arms.Response
		err      error
	}
	ends, first := &e.link.ends, make(chan outcome, 2)
	lingers := false
	e.detach = func() {
		lingers = true
		// One stream at a time is enough to see whether such a server has changed.
		e.cutOff = ends.lingering.Add(1) > 1 && ends.never.Load()
		first <- outcome{response: e.response}
	}
	ends.unfinished.RLock()
	go func() {
		defer ends.unfinished.RUnlock()
		err := e.run()
		if lingers {
			ends.lingering.Add(-1)
		}
		first <- outcome{e.response, err}
	}()
	result := <-first
	return result.response, result.err
}

// lingerLimit is how long the rest of the reply is waited for.
func (e *exchange) lingerLimit() time.Duration {
	if e.cutOff {
		return 0
	}
	return lingerTime + e.link.config.RTT
}

// noteEnd records how a stream ended, and how long after its last message of interest.
func (e *exchange) noteEnd(after time.Duration, err error) {
	leftOpen := err != nil && (e.cutOff || after >= lingerTime)
	if leftOpen {
		e.link.meter.openStreams.Add(1)
	}
	if e.link.config.Foreign && !e.cutOff {
		e.link.ends.never.Store(leftOpen)
		e.link.ends.late.Store(after > promptEnd)
	}
}
