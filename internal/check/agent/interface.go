package agent

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"wirecost/internal/check/probe"
)

// maxInterfaces bounds the requests that a card can cause.
const maxInterfaces = 16

// Interface is one way to reach the agent.
type Interface struct {
	// Name is the binding and the version, as in "rest 1.0".
	Name, Binding, Version string
	// Skip, if it has a verdict, says why nothing is sent here.
	Skip probe.Outcome
	// Trusted is set where the arm's credentials may go.
	Trusted bool

	subject *probe.Subject
	address *url.URL
	tenant  string
	caller  Caller
	// announced is the value of A2A-Version; empty leaves the header out.
	announced string
	elsewhere bool
}

// Interfaces returns what the card lists, in its order. On someone else's
// server, the arm's binding and version narrow the list.
func (c *Card) Interfaces(s *probe.Subject) []Interface {
	var all []Interface
	seen := map[string]int{}
	for _, l := range c.listings() {
		set := s.Arm.Options
		if !s.Arm.Server().BuiltIn() && (cmp.Or(set["binding"], l.Binding) != l.Binding || cmp.Or(set["version"], l.Version) != l.Version) {
			continue
		}
		i := Interface{Name: fmt.Sprintf("%.40s %.10s", l.Binding, l.Version), Binding: l.Binding, Version: l.Version, subject: s, tenant: l.Tenant}
		if seen[i.Name]++; seen[i.Name] > 1 {
			i.Name += fmt.Sprintf(" (%d)", seen[i.Name])
		}
		if l.Version == V10 {
			i.announced = V10
		}
		switch {
		case len(all) == maxInterfaces:
			return append(all, Interface{Name: "the rest", Skip: probe.Untested.Because("the card lists more than %d interfaces", maxInterfaces).
				Advise("Narrow them with the arm's binding and version.")})
		case !slices.Contains([]string{JSONRPC, REST, GRPC}, l.Binding) || (l.Version != V10 && l.Version != V03):
			i.Skip = probe.Untested.Because("bench does not speak this binding or version")
		default:
			i.locate(l.URL)
		}
		all = append(all, i)
	}
	return all
}

// locate reads the card's address. A card is the server's word, so it cannot
// send requests to another host unasked, nor credentials to another service.
func (i *Interface) locate(listed string) {
	own, follow := i.subject.Server.URL, i.subject.Arm.Options["follow"] == "yes"
	if i.Binding == GRPC && !strings.Contains(listed, "://") {
		listed = own.Scheme + "://" + listed
	}
	address, err := url.Parse(listed)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		i.Skip = probe.Fails.Because("its address %q is not an absolute http or https URL", listed)
		return
	}
	address.User, address.Fragment, address.Path = nil, "", cmp.Or(address.Path, "/")
	i.address = address
	sameHost := strings.EqualFold(address.Hostname(), own.Hostname()) || probe.Loopback(address.Hostname()) && probe.Loopback(own.Hostname())
	switch {
	case sameHost && address.Scheme == own.Scheme && port(address) == port(own):
		address.Host, i.Trusted = own.Host, true
	case sameHost:
		downgraded := own.Scheme == "https" && address.Scheme != "https"
		i.Trusted = !downgraded && (follow || i.Binding == GRPC) // gRPC mostly has a port of its own
	case follow:
		i.elsewhere = true
	default:
		i.Skip = probe.Untested.Because("it is on another host, %s", address.Hostname()).
			Advise("Check that host as an arm of its own, or set follow=yes to go there without credentials.")
	}
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

// Local reports whether the interface is on this machine.
func (i Interface) Local() bool { return probe.Loopback(i.address.Hostname()) }

// As returns the interface as another caller sees it.
func (i Interface) As(caller Caller) Interface {
	i.caller = caller
	return i
}

// Announcing returns the interface with another A2A-Version, or with none.
func (i Interface) Announcing(version string) Interface {
	i.announced = version
	return i
}

// Kinded reports whether objects have a "kind" and states are in lower case,
// as in 0.3 over JSON-RPC. Everything else is the JSON form of a protobuf.
func (i Interface) Kinded() bool { return i.Binding == JSONRPC && i.Version == V03 }

// Restarted restarts the server and finds this interface again.
func (i Interface) Restarted() (Interface, error) {
	if err := i.subject.Restart(); err != nil {
		return i, err
	}
	card, err := FetchCard(i.subject)
	if err != nil {
		return i, err
	}
	for _, listed := range card.Interfaces(i.subject) {
		if listed.Name == i.Name && listed.Skip.Verdict == "" {
			return listed, nil
		}
	}
	return i, fmt.Errorf("a card that no longer lists %s", i.Name)
}
