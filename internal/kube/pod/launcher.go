package pod

import (
	"context"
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
	// nodes and agents are keyed by arm name. Only the leader fills them.
	nodes, agents map[string][]string
}

// endpoint is what every driver needs to know of an arm's fresh servers.
type endpoint struct {
	startReply
	Address     string
	Token       string
	Credentials *host.Credentials
}

// Start implements server.Launcher.
func (l *launcher) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	if arm.URL != "" {
		return new(server.Local).Start(ctx, arm)
	}
	index := l.spec.Plan.ArmIndex(arm.Name)
	at, err := onLeader(ctx, l.barrier, "start "+arm.Name, func() (endpoint, error) { return l.restart(ctx, index) })
	if err != nil {
		return nil, err
	}
	remote := &server.Server{Token: at.Token, Credentials: at.Credentials, Identity: at.Identity}
	if arm.Server().BuiltIn() {
		remote.Process = &replicas{launcher: l, arm: arm.Name}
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

// Lost implements server.Replacer. A server was taken away if an agent that had started one can no longer read it.
func (l *launcher) Lost(ctx context.Context, arm plan.Arm, failed bool) (bool, error) {
	if !arm.Server().BuiltIn() {
		return false, nil
	}
	return gather(ctx, l.barrier, "set up "+arm.Name, failed, func(drivers []bool) (bool, error) {
		l.mu.Lock()
		agents := l.agents[arm.Name]
		l.mu.Unlock()
		ctx, cancel := context.WithTimeout(ctx, readTime)
		defer cancel()
		return slices.Contains(drivers, true) && slices.ContainsFunc(agents, func(agent string) bool {
			_, err := call[host.Reading](ctx, l.barrier.control, agent, "read", host.Query{})
			return err != nil
		}), nil
	})
}

// restart asks the agent in each of an arm's pods for a fresh server. An image arm keeps its process.
func (l *launcher) restart(ctx context.Context, index int) (at endpoint, err error) {
	arm := l.spec.Plan.Arms[index]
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
		service, err := lookUp(ctx, l.spec.Service(index), ServerPort, 1)
		if err != nil {
			return err
		}
		if at.Address = service[0]; !arm.Server().BuiltIn() && arm.TLS != plan.TLSOff { // its certificate holds a name
			at.Address = net.JoinHostPort(l.spec.Service(index), strconv.Itoa(ServerPort))
		}
		agents, err := lookUp(ctx, l.spec.Agents(index), ControlPort, l.spec.Replicas)
		if err != nil {
			return err
		}
		if arm.Server().BuiltIn() {
			for _, agent := range agents {
				if at.startReply, err = call[startReply](ctx, l.barrier.control, agent, "start", o); err != nil {
					return err
				}
				l.noteNode(arm.Name, at.Node)
			}
		}
		if changed := l.noteAgents(arm.Name, agents); changed && len(agents) > 1 {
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

func (l *launcher) noteNode(arm, node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nodes[arm] = Union(l.nodes[arm], node)
}

func (l *launcher) noteAgents(arm string, agents []string) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed = !slices.Equal(l.agents[arm], agents)
	l.agents[arm] = agents
	return changed
}

// Union returns a sorted set of names with more added.
func Union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

// replicas is an arm's server processes for one round.
type replicas struct {
	*launcher
	arm  string
	lost error
}

// Read sums the replicas' readings. It waits for all drivers first, so that the time between two readings covers
// every driver's load and no driver's warm-up.
func (r *replicas) Read(query host.Query) (host.Reading, error) {
	return onLeader(r.ctx, r.barrier, "read "+r.arm, func() (total host.Reading, _ error) {
		ctx, cancel := context.WithTimeout(r.ctx, readTime)
		defer cancel()
		for _, agent := range r.agents[r.arm] {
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

// Stop leaves the servers to the next Start, since other drivers may still be closing their sessions.
func (*replicas) Stop() {}
