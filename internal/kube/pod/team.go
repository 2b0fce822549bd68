package pod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"wirecost/internal/drive/pace"
)

// team keeps the drivers in step. All carry out the same plan, and meet
// wherever something must happen once, or for all at once. The first one leads.
type team struct {
	pace.Share
	control *control
	// leader is the address of the first driver's control port.
	leader string

	mu       sync.Mutex
	held     map[string]int
	meetings map[string]*meeting
}

type meeting struct {
	arrivals chan arrival
	over     chan struct{}
	outcome  outcome
}

type arrival struct {
	Meeting string
	Driver  int
	Brings  json.RawMessage
}

type outcome struct {
	Result json.RawMessage
	Error  string
}

// newTeam lets the leader call abort when another driver fails or vanishes. ctx is the run's.
func newTeam(ctx context.Context, abort context.CancelCauseFunc, c *control, share pace.Share, leader string) *team {
	t := &team{Share: share, control: c, leader: leader, held: map[string]int{}, meetings: map[string]*meeting{}}
	handle(c, "meet", func(_ context.Context, a arrival) (outcome, error) {
		m := t.meeting(a.Meeting)
		m.arrivals <- a
		select {
		case <-m.over:
		case <-ctx.Done():
		}
		select {
		case <-m.over:
			return m.outcome, nil
		default:
			return outcome{}, context.Cause(ctx)
		}
	})
	handle(c, "hello", func(context.Context, int) (bool, error) { return true, nil })
	handle(c, "attend", func(request context.Context, driver int) (bool, error) {
		select {
		case <-request.Done():
			abort(fmt.Errorf("driver %d was lost", driver))
		case <-ctx.Done():
		}
		return true, nil
	})
	handle(c, "abort", func(_ context.Context, reason string) (bool, error) {
		abort(errors.New(reason))
		return true, nil
	})
	return t
}

func (t *team) leads() bool { return t.Index == 0 }

// join waits for the leader, and keeps a call to it open whose end shows that this driver is gone.
func (t *team) join(ctx context.Context) error {
	if t.leads() {
		return nil
	}
	err := persist(ctx, func() error {
		_, err := call[bool](ctx, t.control, t.leader, "hello", t.Index)
		return err
	})
	if err == nil {
		go func() { _, _ = call[bool](ctx, t.control, t.leader, "attend", t.Index) }() // a lost leader shows at the next meeting
	}
	return err
}

// resign tells the leader why this driver cannot go on.
func (t *team) resign(ctx context.Context, cause error) {
	_, _ = call[bool](ctx, t.control, t.leader, "abort", fmt.Sprintf("driver %d: %v", t.Index, cause)) // else it sees the loss alone
}

func (t *team) meeting(name string) *meeting {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.meetings[name] == nil {
		t.meetings[name] = &meeting{arrivals: make(chan arrival, t.Count), over: make(chan struct{})}
	}
	return t.meetings[name]
}

// next names the coming meeting on a topic.
func (t *team) next(topic string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held[topic]++
	return fmt.Sprintf("%s #%d", topic, t.held[topic])
}

// meet waits for every driver. The leader then decides, given what each has
// brought, and all get its result. Different topics may be met on at once.
func meet[In, Out any](ctx context.Context, t *team, topic string, brings In, decide func([]In) (Out, error)) (out Out, err error) {
	name := t.next(topic)
	if !t.leads() {
		encoded, err := json.Marshal(brings)
		if err != nil {
			return out, err
		}
		told, err := call[outcome](ctx, t.control, t.leader, "meet", arrival{name, t.Index, encoded})
		if err != nil {
			return out, fmt.Errorf("the first driver has left: %w", err)
		}
		if told.Error != "" {
			return out, errors.New(told.Error)
		}
		return out, json.Unmarshal(told.Result, &out)
	}

	m := t.meeting(name)
	all := make([]In, t.Count)
	all[0] = brings
	for range t.Count - 1 {
		select {
		case a := <-m.arrivals:
			if err := json.Unmarshal(a.Brings, &all[a.Driver]); err != nil {
				return out, err
			}
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
	if out, err = decide(all); err == nil {
		m.outcome.Result, err = json.Marshal(out)
	}
	if err != nil {
		m.outcome.Error = err.Error()
	}
	close(m.over)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.meetings, name)
	return out, err
}

// once is a meeting to which nothing is brought.
func once[Out any](ctx context.Context, t *team, topic string, do func() (Out, error)) (Out, error) {
	return meet(ctx, t, topic, true, func([]bool) (Out, error) { return do() })
}
