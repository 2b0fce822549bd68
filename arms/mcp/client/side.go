package client

import (
	"context"
	"time"

	"wirecost/arms"
)

const (
	sideConnections = 64
	sideTimeout     = 5 * time.Second
)

// sideSender sends answers and cancellations in the background, where no call waits or pays for them.
type sideSender struct {
	link arms.Link
	// slots limits the connections that many timeouts at once would open.
	slots chan struct{}
}

func (s *sideSender) run(task func(*arms.Op)) {
	go func() {
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		task(&arms.Op{Context: context.Background(), Deadline: time.Now().Add(sideTimeout)})
	}()
}

// send drops a failure. If the message mattered, the call that depends on it fails.
func (s *sideSender) send(request *arms.Request) {
	s.run(func(op *arms.Op) { _, _ = s.link.Do(op, request, ignore) })
}
