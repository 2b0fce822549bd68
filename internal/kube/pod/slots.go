package pod

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// firstTapPort is where the leader counts the bytes behind the first arm. Each further arm has the next port.
const firstTapPort = 8100

// Slot is the pods of one server, behind one Service. A gateway's arm has several: its own, one for each server
// behind it, and one that leads through the leader's tap, since a pod's environment cannot change.
type Slot struct {
	// Name is that of the Service, and of the Deployment or Job.
	Name     string
	Arm      plan.Arm
	Replicas int
	// behind names the next slot of a gateway's arm.
	behind string
}

// Agents names the headless Service that lists the slot's pods.
func (s Slot) Agents() string { return s.Name + "-pods" }

// Slots returns those of the Spec's plan, which may be given with its secrets. One that has a tap is of use only if
// the plan CanTap.
func (s Spec) Slots(p *plan.Plan) (slots []Slot) {
	for i, own := range p.Arms {
		stem := fmt.Sprintf("%s-arm%d", s.Name, i)
		for depth, arm := range p.Chain(own) {
			slot := Slot{stem, arm, s.Replicas, fmt.Sprint(stem, "up", depth+1)}
			if depth > 0 {
				slot.Name, slot.Arm.For = fmt.Sprint(stem, "up", depth), own.Name
			}
			if arm.URL == "" {
				slots = append(slots, slot)
			}
			if depth == 0 && arm.Upstream != "" {
				slot.Name, slot.Replicas, slot.Arm.Tap = stem+"tap", 1, tapAddress(i)
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

func tapAddress(arm int) string { return fmt.Sprint(":", firstTapPort+arm) }

func (s Spec) slotOf(arm plan.Arm) Slot {
	slots := s.Slots(&s.Plan)
	return slots[slices.IndexFunc(slots, func(slot Slot) bool {
		return slot.Arm.Name == arm.Name && slot.Arm.For == arm.For && slot.Arm.Tap == arm.Tap
	})]
}

// Leader is the name of the first driver's pod in DNS.
func (s Spec) Leader() string { return s.Job() + "-0." + s.Job() }

// UpstreamURL returns what a gateway's slot is told of the server behind it. No session has yet shown where an image
// without a path answers, so that is taken to be its protocol's usual path.
func (s Spec) UpstreamURL(protocols arms.Set, p *plan.Plan, slot Slot) (*url.URL, error) {
	behind := p.Chain(slot.Arm)[1]
	if behind.URL != "" {
		return url.Parse(behind.URL)
	}
	protocol, address := protocols.Find(behind.Protocol), net.JoinHostPort(slot.behind, strconv.Itoa(ServerPort))
	if slot.Arm.Tap != "" {
		address = s.Leader() + slot.Arm.Tap
	}
	if behind.Path == "" {
		behind.Path = protocol.Path
	}
	return server.Address(protocol, behind, address)
}
