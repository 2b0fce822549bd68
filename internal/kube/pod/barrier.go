package pod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"wirecost/internal/drive/pace"
)

// barrier keeps the drivers in step. Every driver carries out the same plan, and so reaches the same points in the
// same order. At each point the drivers wait for one another, and driver 0, the leader, acts for them all.
type barrier struct {
	pace.Share
	control *control
	// leader is the address of the first driver's control port.
	leader string

	mu sync.Mutex
	// passed counts the points of each topic that this driver has reached. Only the leader has points.
	passed map[string]int
	points map[string]*point
}

// point is one place at which the drivers wait. Its outcome is set before done is closed.
type point struct {
	arrivals chan arrival
	done     chan struct{}
	outcome  outcome
}

type arrival struct {
	Point  string
	Driver int
	Value  json.RawMessage
}

type outcome struct {
	Result json.RawMessage
	Error  string
}

// newBarrier returns a barrier that lasts as long as ctx. The leader calls abort if another driver fails or vanishes.
func newBarrier(
	ctx context.Context, abort context.CancelCauseFunc, c *control, share pace.Share, leader string,
) *barrier {
	b := &barrier{Share: share, control: c, leader: leader, passed: map[string]int{}, points: map[string]*point{}}
	handle(c, "arrive", func(_ context.Context, a arrival) (outcome, error) {
		p := b.point(a.Point)
		p.arrivals <- a
		select {
		case <-p.done:
		case <-ctx.Done():
		}
		select {
		case <-p.done:
			return p.outcome, nil
		default:
			return outcome{}, context.Cause(ctx)
		}
	})
	handle(c, "hello", func(context.Context, int) (bool, error) { return true, nil })
	handle(c, "watch", func(request context.Context, driver int) (bool, error) {
		select {
		case <-request.Done():
			abort(fmt.Errorf("driver %d %s", driver, lost))
		case <-ctx.Done():
		}
		return true, nil
	})
	handle(c, "abort", func(_ context.Context, reason string) (bool, error) {
		abort(errors.New(reason))
		return true, nil
	})
	return b
}

func (b *barrier) leads() bool { return b.Index == 0 }

// join waits until the leader answers. It then holds a call open, so that the leader notices if this driver dies.
func (b *barrier) join(ctx context.Context) error {
	if b.leads() {
		return nil
	}
	err := retry(ctx, func() error {
		_, err := call[bool](ctx, b.control, b.leader, "hello", b.Index)
		return err
	})
	if err == nil {
		// The error is dropped because a lost leader shows at the next point.
		go func() { _, _ = call[bool](ctx, b.control, b.leader, "watch", b.Index) }()
	}
	return err
}

// reportFailure tells the leader why this driver cannot go on. If the call fails, the leader still notices the loss.
func (b *barrier) reportFailure(ctx context.Context, cause error) {
	_, _ = call[bool](ctx, b.control, b.leader, "abort", fmt.Sprintf("driver %d: %v", b.Index, cause))
}

func (b *barrier) point(name string) *point {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.points[name] == nil {
		b.points[name] = &point{arrivals: make(chan arrival, b.Count), done: make(chan struct{})}
	}
	return b.points[name]
}

// next returns the name of the topic's next point, which is the same for every driver.
func (b *barrier) next(topic string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.passed[topic]++
	return fmt.Sprintf("%s #%d", topic, b.passed[topic])
}

// gather waits until every driver gets here. The leader then calls decide with the values of all drivers, and every
// driver returns its result. Calls with different topics may run at the same time.
func gather[In, Out any](
	ctx context.Context, b *barrier, topic string, value In, decide func([]In) (Out, error),
) (out Out, err error) {
	name := b.next(topic)
	if !b.leads() {
		encoded, err := json.Marshal(value)
		if err != nil {
			return out, err
		}
		reply, err := call[outcome](ctx, b.control, b.leader, "arrive", arrival{name, b.Index, encoded})
		if err != nil {
			return out, fmt.Errorf("the first driver has left: %w", err)
		}
		if reply.Error != "" {
			return out, errors.New(reply.Error)
		}
		return out, json.Unmarshal(reply.Result, &out)
	}

	p := b.point(name)
	all := make([]In, b.Count)
	all[0] = value
	for range b.Count - 1 {
		select {
		case a := <-p.arrivals:
			if err := json.Unmarshal(a.Value, &all[a.Driver]); err != nil {
				return out, err
			}
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
	if out, err = decide(all); err == nil {
		p.outcome.Result, err = json.Marshal(out)
	}
	if err != nil {
		p.outcome.Error = err.Error()
	}
	close(p.done)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.points, name)
	return out, err
}

// onLeader waits until every driver gets here, calls do on the leader alone, and gives every driver its result.
func onLeader[Out any](ctx context.Context, b *barrier, topic string, do func() (Out, error)) (Out, error) {
	return gather(ctx, b, topic, true, func([]bool) (Out, error) { return do() })
}
