package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"

	"wirecost/arms"
)

// Classify gives any error from the network, or from a library on top of it, a kind.
func Classify(err error) *arms.Failure {
	if failure, ok := errors.AsType[*arms.Failure](err); ok {
		return failure
	}
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case isTimeout(err):
		return arms.Fail(arms.Timeout, nil, "no complete reply in time")
	case errors.Is(err, bufio.ErrTooLong):
		return tooLarge()
	case operation != nil && operation.Op == "remote error":
		// In TLS 1.3 a refused client certificate shows only at the first read.
		return arms.Fail(arms.TLS, nil, "the server refused the TLS connection: %v", operation.Err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return arms.Fail(arms.Truncated, nil, "the reply broke off")
	case errors.Is(err, io.EOF):
		return arms.Fail(arms.Connection, nil, "the server closed the connection without a reply")
	}
	return arms.Fail(arms.Connection, nil, "%v", err)
}

func isTimeout(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
}

func isLocalLimit(err error) bool {
	return slices.ContainsFunc(localLimits, func(limit error) bool { return errors.Is(err, limit) })
}

// noteLimit remembers a shortage of ports or descriptors that no operation gets as its error.
func (l *Link) noteLimit(err error) {
	if isLocalLimit(err) {
		l.starved.Store(true)
	}
}

// Starved reports whether, since the last call, the webhook receiver or the
// simulated distance has lacked ports or file descriptors.
func (l *Link) Starved() bool { return l.starved.Swap(false) }

func dialFailure(err error) *arms.Failure {
	if isLocalLimit(err) {
		return arms.Fail(arms.DriverLimits, nil, "the driver's machine is out of ports or file descriptors: %v", err)
	}
	return arms.Fail(arms.Unreachable, nil, "%v", err)
}

func tooLarge() *arms.Failure {
	return arms.Fail(arms.TooLarge, nil, "a reply or event past the limit of %d MiB", arms.MaxReply>>20)
}
