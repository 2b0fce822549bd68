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

	mu      sync.Mutex
	waiting []stamped
	size    int
	timer   *time.Timer

	// decoding keeps the messages in order, and guards err and the exchange.
	decoding sync.Mutex
	err      error
}

type stamped struct {
	message []byte
	arrived time.Time
}

// add takes over a message that has just arrived.
func (b *backlog) add(message []byte) {
	arrived := time.Now()
	b.mu.Lock()
	b.waiting, b.size = append(b.waiting, stamped{message, arrived}), b.size+len(message)
	if len(b.waiting) == 1 {
		b.timer = time.AfterFunc(decodeDelay, b.decode)
	}
	full := b.size > arms.MaxReply
	b.mu.Unlock()
	if full {
		b.decode()
	}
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
		if b.err = b.exchange.deliver(next.message, next.arrived); b.err != nil || b.exchange.done {
			b.exchange.linger()
		}
	}
}

// finish decodes the rest. How the stream ended matters only if its messages did not settle the reply.
func (b *backlog) finish(ended error) error {
	b.decode()
	if b.err != nil || b.exchange.done || ended == nil {
		return b.err
	}
	return Classify(ended)
}
