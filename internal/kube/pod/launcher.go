package pod

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
)

const (
	// readTime bounds the wait for a pod that may be gone.
	readTime = 5 * time.Second
	// serviceTime bounds the wait for a Service whose pods are ready.
	serviceTime = 30 * time.Second
	// proxyLag lets the nodes add the last ready replica to a Service.
	proxyLag = 2 * time.Second
)

// launcher starts servers in other pods. Every driver calls it, but only the leader calls the pods' agents.
type launcher struct {
	// ctx ends when the run does.
	ctx       context.Context
	protocols arms.Set
	spec      Spec
	barrier   *barrier

	mu sync.Mutex
	// Only the leader fills these. nodes is keyed by arm name, and agents and wanted by slot.
	nodes, agents map[string][]string
	// wanted is set while a gateway's pods may start.
	wanted map[string]bool
	// warn adds a warning to the run, under mu.
	warn func(string)
}

func newLauncher(ctx context.Context, protocols arms.Set, spec Spec, barrier *barrier) *launcher {
	l := &launcher{
		ctx: ctx, protocols: protocols, spec: spec, barrier: barrier,
		nodes: map[string][]string{}, agents: map[string][]string{}, wanted: map[string]bool{},
	}
	handle(barrier.control, "wanted", func(_ context.Context, slot string) (bool, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.wanted[slot], nil
	})
	return l
}

// endpoint is what every driver needs to know of an arm's fresh servers.
type endpoint struct {
	startReply
	Address     string
	Agents      []string
	Token       string
	Credentials *host.Credentials
}

// Start implements server.Launcher.
func (l *launcher) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	if arm.URL != "" {
		return new(server.Local).Start(ctx, arm)
	}
	slot := l.spec.slotOf(arm)
	slot.Arm.Options = arm.Options // which a scenario may have changed
	if err := l.checkUpstream(slot, arm); err != nil {
		return nil, err
	}
	at, err := onLeader(ctx, l.barrier, "start "+slot.Name, func() (endpoint, error) { return l.restart(ctx, slot) })
	if err != nil {
		return nil, err
	}
	remote := &server.Server{Token: at.Token, Credentials: at.Credentials, Identity: at.Identity}
	if !at.Unseen {
		remote.Process = &replicas{launcher: l, slot: slot, pods: at.Agents}
	}
	// Each node learns of a Service's pods in its own time.
	tooLate := fmt.Errorf("its Service leads to no server after %v", serviceTime)
	ctx, cancel := context.WithTimeoutCause(ctx, serviceTime, tooLate)
	defer cancel()
	err = retry(ctx, func() error {
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", at.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return nil, err
	}
	remote.URL, err = server.Address(l.protocols.Find(arm.Protocol), arm, at.Address)
	return remote, err
}

// checkUpstream refuses a gateway whose pods were told another path than the one at which its upstream answers.
func (l *launcher) checkUpstream(slot Slot, arm plan.Arm) error {
	if arm.Upstream == "" {
		return nil
	}
	if behind := l.spec.Plan.Chain(arm)[1]; behind.Image != "" && behind.Path == "" {
		told, err := l.spec.UpstreamURL(l.protocols, &l.spec.Plan, slot)
		if err == nil && told.Path != arm.UpstreamURL.Path {
			return fmt.Errorf("its pod was told %s; give %s its path: %s", told.Path, behind.Name, arm.UpstreamURL.Path)
		}
	}
	return nil
}

// Lost implements server.Replacer. A server was taken away if an agent that had started one can no longer read it.
func (l *launcher) Lost(ctx context.Context, arm plan.Arm, failed bool) (bool, error) {
	if arm.URL != "" {
		return false, nil
	}
	slot := l.spec.slotOf(arm).Name
	return gather(ctx, l.barrier, "set up "+slot, failed, func(drivers []bool) (bool, error) {
		l.mu.Lock()
		agents := l.agents[slot]
		l.mu.Unlock()
		ctx, cancel := context.WithTimeout(ctx, readTime)
		defer cancel()
		return slices.Contains(drivers, true) && slices.ContainsFunc(agents, func(agent string) bool {
			_, err := call[host.Reading](ctx, l.barrier.control, agent, "read", host.Query{})
			return err != nil
		}), nil
	})
}

// restart asks the agent in each of a slot's pods for a fresh server. For an image, it waits for fresh pods.
func (l *launcher) restart(ctx context.Context, slot Slot) (at endpoint, err error) {
	l.want(slot, true)
	defer l.want(slot, false)
	arm := slot.Arm
	o := startRequest{Arm: arm, ServerKey: serverKey(l.spec.Plan.Arms, arm)}
	if arm.Server().BuiltIn() {
		config, err := new(server.Local).HostConfig(arm)
		if err != nil {
			return at, err
		}
		o.Token, o.Credentials = config.Token, config.TLS
	}
	at.Token, at.Credentials = o.Token, o.Credentials

	err = retry(ctx, func() error {
		// Load goes to the Service's IP address, so that the time of a new connection includes no DNS lookup.
		service, err := lookUp(ctx, slot.Name, ServerPort, 1)
		if err != nil {
			return err
		}
		if at.Address = service[0]; !arm.Server().BuiltIn() && arm.TLS != plan.TLSOff { // its certificate holds a name
			at.Address = net.JoinHostPort(slot.Name, strconv.Itoa(ServerPort))
		}
		if at.Agents, err = lookUp(ctx, slot.Agents(), ControlPort, slot.Replicas); err != nil {
			return err
		}
		for _, agent := range at.Agents {
			if at.startReply, err = call[startReply](ctx, l.barrier.control, agent, "start", o); err != nil {
				return err
			}
			if at.Retired {
				return errors.New("the last round's pod is still there")
			}
			l.note(arm.Name, at.startReply)
		}
		if changed := l.noteAgents(slot.Name, at.Agents); changed && len(at.Agents) > 1 {
			return clock.Pause(ctx, proxyLag)
		}
		return nil
	})
	return at, err
}

// lookUp returns a name's addresses with the port added. It fails unless there are exactly count of them.
func lookUp(ctx context.Context, name string, port, count int) ([]string, error) {
	addresses, err := net.DefaultResolver.LookupHost(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(addresses) != count {
		return nil, fmt.Errorf("%s has %d ready addresses instead of %d", name, len(addresses), count)
	}
	for i, address := range addresses {
		addresses[i] = net.JoinHostPort(address, strconv.Itoa(port))
	}
	slices.Sort(addresses)
	return addresses, nil
}

func (l *launcher) want(slot Slot, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wanted[slot.Name] = wanted
}

func (l *launcher) note(arm string, reply startReply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.nodes[arm] = Union(l.nodes[arm], reply.Node); reply.Warning != "" {
		l.warn(arm + ": " + reply.Warning)
	}
}

func (l *launcher) noteAgents(slot string, agents []string) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed = !slices.Equal(l.agents[slot], agents)
	l.agents[slot] = agents
	return changed
}

// Union returns a sorted set of names with more added.
func Union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

// replicas is an arm's server processes for one round.
type replicas struct {
	*launcher
	slot Slot
	pods []string
	lost error
}

// Read sums the replicas' readings. It waits for all drivers first, so that the time between two readings covers
// every driver's load and no driver's warm-up.
func (r *replicas) Read(query host.Query) (host.Reading, error) {
	return onLeader(r.ctx, r.barrier, "read "+r.slot.Name, func() (total host.Reading, _ error) {
		ctx, cancel := context.WithTimeout(r.ctx, readTime)
		defer cancel()
		for _, agent := range r.pods {
			if r.lost == nil {
				var reading host.Reading
				reading, r.lost = call[host.Reading](ctx, r.barrier.control, agent, "read", query)
				total = total.Plus(reading)
			}
		}
		return total, r.lost
	})
}

// Err is always nil: a lost pod is counted in failures, and its successor joins the next round.
func (*replicas) Err() error { return nil }

// Output is empty, since the servers write to their pods' logs.
func (*replicas) Output() string { return "" }

// Stop ends the pods of an image. It leaves a built-in server to the next Start, since other drivers may still be
// closing their sessions.
func (r *replicas) Stop() {
	if r.slot.Arm.Image == "" || !r.barrier.leads() {
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, readTime)
	defer cancel()
	for _, agent := range r.pods {
		_, _ = call[bool](ctx, r.barrier.control, agent, "retire", struct{}{}) // a pod that is lost has a successor too
	}
}
