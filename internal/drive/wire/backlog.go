package wire

import (
	"sync"
	"time"

	"wirecost/arms"
)

// decodeDelay is how long a stream's messages may wait to be decoded.
const decodeDelay = 2 * time.Millisecond

// backlog keeps decoding from delaying the next message's arrival. Decoded in
// line, a protocol that sends its result before its last event would be charged
// for the driver's work, and one that sends it last would not. So messages are
// stamped as they come, and decoded when the stream ends or on a timer's goroutine.
type backlog struct {
	exchange *exchange
	// stream is false for a single gRPC reply, whose status follows its message.
	stream bool

	mu      sync.Mutex
	waiting []stamped
	size    int
	timer   *time.Timer

	// decoding keeps the messages in order, and guards err and the exchange.
	decoding sync.Mutex
	err      error
	// last is when the latest decoded message arrived.
	last time.Time
}

type stamped struct {
	eventType string
	message   []byte
	arrived   time.Time
}

// add takes over a message that has just arrived.
func (b *backlog) add(eventType string, message []byte) {
	arrived := time.Now()
	b.mu.Lock()
	b.waiting, b.size = append(b.waiting, stamped{eventType, message, arrived}), b.size+len(message)
	atOnce := b.size > arms.MaxReply || b.urgent(message)
	if len(b.waiting) == 1 && !atOnce {
		b.timer = time.AfterFunc(decodeDelay, b.decode)
	}
	b.mu.Unlock()
	if atOnce {
		b.decode()
	}
}

func (b *backlog) urgent(message []byte) bool {
	request := b.exchange.request
	return request.Standing || (b.stream && b.exchange.detach != nil) ||
		(request.Urgent != nil && request.Urgent(message))
}

func (b *backlog) decode() {
	b.decoding.Lock()
	defer b.decoding.Unlock()
	b.mu.Lock()
	waiting := b.waiting
	b.waiting, b.size = nil, 0
	if b.timer != nil {
		b.timer.Stop()
	}
	b.mu.Unlock()
	for _, next := range waiting {
		if b.err != nil || b.exchange.done {
			return
		}
		b.err, b.last = b.exchange.deliver(next.eventType, next.message, next.arrived), next.arrived
		if b.exchange.done && b.stream && b.exchange.detach != nil {
			b.exchange.detach()
		}
		if b.err != nil || b.exchange.done {
			b.exchange.linger()
		}
	}
}

// finish decodes the rest. How the stream ended matters only if its messages did not settle the reply.
func (b *backlog) finish(ended error) error {
	endedAt := time.Now()
	b.decode()
	if b.stream && b.exchange.done && !b.exchange.request.Standing {
		b.exchange.noteEnd(endedAt.Sub(b.last), ended)
	}
	if b.err != nil || b.exchange.done || ended == nil {
		return b.err
	}
	return Classify(ended)
}
