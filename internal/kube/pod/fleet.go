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

// fleet is the launcher for servers in other pods. Only the leader gives orders.
type fleet struct {
	// ctx is the run's.
	ctx       context.Context
	protocols arms.Set
	spec      Spec
	team      *team
	throttle  *throttleLog

	mu sync.Mutex
	// nodes and agents are by arm name, and known to the leader.
	nodes, agents map[string][]string
}

// placed is what every driver needs to know of an arm's fresh servers.
type placed struct {
	started
	Address     string
	Token       string
	Credentials *host.Credentials
}

// Start implements server.Launcher.
func (f *fleet) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	if arm.URL != "" {
		return new(server.Local).Start(ctx, arm)
	}
	index := slices.IndexFunc(f.spec.Plan.Arms, func(other plan.Arm) bool { return other.Name == arm.Name })
	at, err := once(ctx, f.team, "start "+arm.Name, func() (placed, error) { return f.place(ctx, index) })
	if err != nil {
		return nil, err
	}
	remote := &server.Server{Token: at.Token, Credentials: at.Credentials, Go: at.Go, SDKVersion: at.SDKVersion}
	if arm.Server().BuiltIn() {
		remote.Process = &replicas{fleet: f, arm: arm.Name}
	}
	// Each node learns of a Service's pods in its own time.
	ctx, cancel := context.WithTimeoutCause(ctx, serviceTime, fmt.Errorf("its Service leads to no server after %v", serviceTime))
	defer cancel()
	err = persist(ctx, func() error {
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", at.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return nil, err
	}
	remote.URL, err = server.Address(f.protocols.Find(arm.Protocol), arm, at.Address)
	return remote, err
}

func (f *fleet) place(ctx context.Context, index int) (at placed, err error) {
	arm := f.spec.Plan.Arms[index]
	o := order{Arm: arm, ServerKey: ServerKey(f.spec.Plan.Arms, arm)}
	if arm.Server().BuiltIn() {
		config, err := new(server.Local).HostConfig(arm)
		if err != nil {
			return at, err
		}
		o.Token, o.Credentials = config.Token, config.TLS
	}
	at.Token, at.Credentials = o.Token, o.Credentials

	err = persist(ctx, func() error {
		// With the Service's number in place of its name, a new connection measures no DNS.
		service, err := lookUp(ctx, f.spec.Service(index), ServerPort, 1)
		if err != nil {
			return err
		}
		if at.Address = service[0]; !arm.Server().BuiltIn() && arm.TLS != plan.TLSOff { // its certificate holds a name
			at.Address = net.JoinHostPort(f.spec.Service(index), strconv.Itoa(ServerPort))
		}
		agents, err := lookUp(ctx, f.spec.Agents(index), ControlPort, f.spec.Replicas)
		if err != nil {
			return err
		}
		if arm.Server().BuiltIn() {
			for _, agent := range agents {
				if at.started, err = call[started](ctx, f.team.control, agent, "start", o); err != nil {
					return err
				}
				f.noteNode(arm.Name, at.Node)
			}
		}
		if changed := f.noteAgents(arm.Name, agents); changed && len(agents) > 1 {
			return clock.Pause(ctx, proxyLag)
		}
		return nil
	})
	return at, err
}

// lookUp wants exactly count addresses for a name, and returns them with the port.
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

func (f *fleet) noteNode(arm, node string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes[arm] = Union(f.nodes[arm], node)
}

func (f *fleet) noteAgents(arm string, agents []string) (changed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed = !slices.Equal(f.agents[arm], agents)
	f.agents[arm] = agents
	return changed
}

// Union returns a sorted set of names with more added.
func Union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

// replicas is an arm's server processes for one round.
type replicas struct {
	*fleet
	arm  string
	lost error
}

// Read waits for all drivers, so that a span covers the load of each and the warm-up of none.
func (r *replicas) Read(query host.Query) (host.Reading, error) {
	r.throttle.end()
	return once(r.ctx, r.team, "read "+r.arm, func() (total host.Reading, _ error) {
		ctx, cancel := context.WithTimeout(r.ctx, readTime)
		defer cancel()
		for _, agent := range r.agents[r.arm] {
			if r.lost == nil {
				var reading host.Reading
				reading, r.lost = call[host.Reading](ctx, r.team.control, agent, "read", query)
				total = total.Plus(reading)
			}
		}
		return total, r.lost
	})
}

// Err is always nil: a lost pod is counted in failures, and its successor joins the next round.
func (*replicas) Err() error { return nil }

// Output is in the pods' logs.
func (*replicas) Output() string { return "" }

// Stop leaves the servers to the next Start, since other drivers may still be taking their leave.
func (*replicas) Stop() {}
