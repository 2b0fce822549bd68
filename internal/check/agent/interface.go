package agent

import (
	"fmt"
	"net/url"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// maxInterfaces bounds the requests that a card can cause.
const maxInterfaces = 16

// Interface is one way to reach the agent.
type Interface struct {
	message.Interface
	// Name is the binding and the version, as in "rest 1.0".
	Name string
	// Skip, if it has a verdict, says why nothing is sent here.
	Skip probe.Outcome
	// Trusted is set where the arm's credentials may go.
	Trusted bool

	subject *live.Subject
	address *url.URL
	caller  Caller
	// announced is the value of A2A-Version; empty leaves the header out.
	announced  string
	extensions []string
	elsewhere  bool
}

// Interfaces returns what the card lists, in its order. On someone else's
// server, the arm's binding and version narrow the list.
func (c *Card) Interfaces(s *live.Subject) []Interface {
	var all []Interface
	seen := map[string]int{}
	choices := c.Card.Interfaces()
	if !s.Arm.Server().BuiltIn() {
		choices = c.Choices(s.Arm.Options)
	}
	for _, listed := range choices {
		i := Interface{Interface: listed, Name: fmt.Sprintf("%.40s %.10s", listed.Binding, listed.Version), subject: s}
		i.extensions = c.RequiredExtensions()
		if seen[i.Name]++; seen[i.Name] > 1 {
			i.Name += fmt.Sprintf(" (%d)", seen[i.Name])
		}
		if i.Version == message.V10 {
			i.announced = message.V10
		}
		switch {
		case len(all) == maxInterfaces:
			skip := probe.Untested.Because("the card lists more than %d interfaces", maxInterfaces).
				Advise("Narrow them with the arm's binding and version.")
			return append(all, Interface{Name: "the rest", Skip: skip})
		case !i.Known():
			i.Skip = probe.Untested.Because("bench does not speak this binding or version")
		default:
			i.locate()
		}
		all = append(all, i)
	}
	return all
}

// locate reads the card's address. The server writes the card, so it cannot
// send requests to another host unasked, nor credentials to another service.
func (i *Interface) locate() {
	own, follow := i.subject.Server.URL, i.subject.Arm.Options["follow"] == "yes"
	address := i.Address(&url.URL{Scheme: own.Scheme})
	if i.URL == "" { // the arm's binding has replaced the card's
		address = i.Address(own)
	}
	if i.address = address; address == nil {
		i.Skip = probe.Fails.Because("its address %q is not an absolute http or https URL", i.URL)
		return
	}
	sameHost := message.SameHost(address, own)
	switch {
	case sameHost && address.Scheme == own.Scheme && message.Port(address) == message.Port(own):
		address.Host, i.Trusted = own.Host, true
	case sameHost:
		downgraded := own.Scheme == "https" && address.Scheme != "https"
		i.address = message.OnHostOf(own, address)
		i.Trusted = !downgraded && (follow || i.Binding == message.GRPC) // gRPC mostly has a port of its own
	case follow:
		i.elsewhere = true
	default:
		i.Skip = probe.Untested.Because("it is on another host, %s", address.Hostname()).
			Advise("Check that host as an arm of its own, or set follow=yes to go there without credentials.")
	}
}

// Local reports whether the interface is on this machine.
func (i Interface) Local() bool { return live.Loopback(i.address.Hostname()) }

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

// AsV03 returns the same binding and address, as a client of 0.3 would use them.
func (i Interface) AsV03() Interface {
	i.Version, i.Tenant, i.announced = message.V03, "", ""
	return i
}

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
