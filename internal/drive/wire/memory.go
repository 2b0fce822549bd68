package wire

import (
	"io"
	"sync/atomic"

	"wirecost/arms"
)

// replyBudget bounds the bytes of all replies in flight in this process. The
// limit on one reply is not enough, since each slot can have an endless one.
var replyBudget int64 = 256 << 20

// replyBytes is how much of replyBudget is in use.
var replyBytes atomic.Int64

// freeReplyBytes is how much of a reply stays outside the budget: enough for an
// ordinary one, and for the plan's payload to come back twice in base64. The plan
// has been checked against the machine's memory for that.
func (l *Link) freeReplyBytes() int64 { return 64<<10 + 4*l.largestRequest.Load() }

func (l *Link) noteRequest(size int64) {
	l.meter.roundTrips.Add(1)
	l.meter.requestBody.Add(size)
	if size > l.largestRequest.Load() {
		l.largestRequest.Store(size)
	}
}

// reservation is one reply's share of the budget. A stream is charged for all
// that it has brought, because a client may keep all of it as the result.
type reservation struct {
	free, size int64
	charged    atomic.Int64
}

func (r *reservation) grow(bytes int64) error {
	r.size += bytes
	if r.size <= r.free {
		return nil
	}
	charge := min(bytes, r.size-r.free)
	r.charged.Add(charge)
	if replyBytes.Add(charge) > replyBudget {
		r.release()
		return arms.Fail(arms.TooLarge, nil, "the replies in flight are past %d MiB together; "+
			"if they are meant to be this large, lower the concurrency", replyBudget>>20)
	}
	return nil
}

func (r *reservation) release() {
	if charged := r.charged.Swap(0); charged > 0 {
		replyBytes.Add(-charged)
	}
}

// boundedReader fails once its reply is past the budget or, unless the reply
// is a stream, past the limit for one message.
type boundedReader struct {
	io.Reader
	reservation
	stream bool
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !r.stream && r.size+int64(n) > arms.MaxReply {
		return n, tooLarge()
	}
	if refused := r.grow(int64(n)); refused != nil {
		return n, refused
	}
	return n, err
}
