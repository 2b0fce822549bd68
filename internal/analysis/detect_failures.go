package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/arms"
)

// The detectors in this file count the baseline's reference parts too, since other arms are measured against them.

// longestExample is in characters. The JSON report keeps the whole example.
const longestExample = 240

// failureRemedies replace the general remedy for some kinds of failure.
var failureRemedies = map[arms.Kind]string{
	arms.Timeout:     "Raise timeout or lower the rate, and check that the server answers.",
	arms.Unreachable: "Check that the server stayed up, and how many connections it accepts.",
	arms.Connection:  "Check that the server stayed up, and how many connections it accepts.",
	arms.WrongResult: "Check the arm's call, input and expect against the reply.",
	arms.SessionLost: "Look at how long the server keeps a session, and whether all its replicas know it.",
	arms.TLS:         "Check the arm's ca, cert and key.",
	"http_401":       "Check the arm's credentials.",
	"http_403":       "Check the arm's credentials.",
	"http_429":       "Lower the rate, or lift the server's limit.",
	"http_503":       "Lower the rate, or lift the server's limit.",
}

func (c *cellData) allParts() []*part { return slices.Concat(c.parts, c.references) }

// counted returns a finding that begins "3 of 900", or none if the count is
// zero. Each arm's is told apart from the others'.
func (c *cellData) counted(count int, format string, args ...any) []Finding {
	if count == 0 {
		return nil
	}
	offered := total(c.allParts(), func(p *part) int { return p.Offered })
	return []Finding{{Message: fmt.Sprintf("%d of %d ", count, offered) + fmt.Sprintf(format, args...), topic: c.Arm}}
}

func (c *cellData) driverLimits() []Finding {
	counts, examples := failuresOf(c.allParts())
	return c.counted(counts[string(arms.DriverLimits)],
		"operations failed because the driver's machine ran out of ports or file descriptors; "+
			"the server is not to blame%s", excerpt(examples[string(arms.DriverLimits)]))
}

func (c *cellData) failed() (findings []Finding) {
	counts, examples := failuresOf(c.allParts())
	delete(counts, string(arms.DriverLimits))
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		f := c.counted(counts[kind], "operations failed as %s and are not in the latency figures%s",
			kind, excerpt(examples[kind]))[0]
		f.Remedy = cmp.Or(storedRemedy(c.allParts(), kind), failureRemedies[arms.Kind(kind)])
		f.topic = c.Arm + " " + kind
		findings = append(findings, f)
	}
	return findings
}

func (c *cellData) lostJobs() []Finding {
	if c.header.Cluster == nil || c.header.Cluster.Replicas <= 1 {
		return nil
	}
	counts, _ := failuresOf(c.allParts())
	// These are the ways to say "no such job" and "no such session".
	lost := counts[string(arms.RPCError)] + counts[string(arms.JobFailed)] + counts["http_400"] + counts["http_404"]
	return c.counted(lost, "jobs or sessions look lost: with %d replicas, "+
		"a request can reach a pod that does not hold their state", c.header.Cluster.Replicas)
}

func (c *cellData) shed() []Finding {
	return c.counted(total(c.allParts(), func(p *part) int { return p.Shed }),
		"operations were shed: no slot came free within %s (concurrency %d), so the latency figures flatter the server",
		c.header.Plan.MaxWait, c.Concurrency)
}

func (c *cellData) storedWarnings() (findings []Finding) {
	for _, p := range c.allParts() {
		for _, warning := range p.Warnings {
			f := Finding{Message: fmt.Sprintf("round %d: %s", p.round, warning), topic: c.Arm + " " + warning}
			if !slices.ContainsFunc(findings, func(told Finding) bool { return told.topic == f.topic }) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func excerpt(example string) string {
	text := []rune(strings.Join(strings.Fields(example), " "))
	switch {
	case len(text) == 0:
		return ""
	case len(text) > longestExample:
		text = append(text[:longestExample], '…')
	}
	return "; for example: " + string(text)
}
