package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/arms"
)

// longestExample is in characters. The JSON report keeps the whole example.
const longestExample = 240

// failures reports what went wrong in any of the cell's parts. A failure in a
// reference part counts too, since other arms are measured against it.
func (t *tally) failures() []Finding {
	parts := slices.Concat(t.rounds, t.references)
	offered := total(parts, func(p *part) int { return p.Offered })
	var findings []Finding
	warn := func(code, topic, remedy, format string, args ...any) {
		findings = append(findings, t.finding(Warning, code, t.arm.Name+" "+topic, fmt.Sprintf(format, args...), remedy))
	}

	counts, examples := failuresOf(parts)
	lost := 0
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		example := excerpt(examples[kind])
		if arms.Kind(kind) == arms.DriverLimits {
			warn("driver_limits", kind, "Raise ulimit -n, widen the local port range, reuse connections or lower the rate.",
				"%d of %d operations failed because the driver's machine ran out of ports or file descriptors; the server is not to blame%s",
				counts[kind], offered, example)
			continue
		}
		warn("failed", kind, failureRemedy(kind), "%d of %d operations failed as %s and are not in the latency figures%s",
			counts[kind], offered, kind, example)
		// These are the ways to say "no such job" and "no such session".
		if slices.Contains([]arms.Kind{arms.RPCError, arms.JobFailed, "http_400", "http_404"}, arms.Kind(kind)) {
			lost += counts[kind]
		}
	}
	if cluster := t.header.Cluster; cluster != nil && cluster.Replicas > 1 && lost > 0 {
		warn("lost_jobs", "", "Keep that state in a shared store, or route each client to one pod.",
			"%d of %d jobs or sessions look lost: with %d replicas, a request can reach a pod that does not hold their state",
			lost, offered, cluster.Replicas)
	}
	if shed := total(parts, func(p *part) int { return p.Shed }); shed > 0 {
		warn("shed", "", "Raise concurrency or lower the rate.",
			"%d of %d operations were shed: no slot came free within %s (concurrency %d), so the latency figures flatter the server",
			shed, offered, t.header.Plan.MaxWait, t.condition.Concurrency)
	}
	told := map[string]bool{}
	for _, p := range parts {
		for _, warning := range p.Warnings {
			if !told[warning] {
				told[warning] = true
				warn("round", warning, "Mend that and run again before quoting this cell.", "round %d: %s", p.round, warning)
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

func failureRemedy(kind string) string {
	switch arms.Kind(kind) {
	case arms.Timeout:
		return "Raise timeout or lower the rate, and check that the server answers."
	case arms.Unreachable, arms.Connection:
		return "Check that the server stayed up, and how many connections it accepts."
	case arms.WrongResult:
		return "Check the arm's call, input and expect against the reply."
	case arms.TLS:
		return "Check the arm's ca, cert and key."
	case "http_401", "http_403":
		return "Check the arm's credentials."
	case "http_429", "http_503":
		return "Lower the rate, or lift the server's limit."
	}
	return "See the whole exchange with bench wire."
}
