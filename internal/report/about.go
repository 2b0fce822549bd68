package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/mod/module"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// about says what a run measured, for a reader who did not start it.
func about(header *store.Header) []page.Fact {
	return slices.Concat(serverFacts(header), loadFacts(&header.Plan), placeFacts(header))
}

// bareProtocol is the one protocol whose name does not say what it is.
const bareProtocol = "http"

// ProtocolTitle is a protocol's name in prose.
func ProtocolTitle(protocol string) string {
	if protocol == bareProtocol {
		return "bare JSON-RPC"
	}
	return strings.ToUpper(protocol)
}

// serverFacts says what each arm is. Arms that are alike share a clause.
func serverFacts(header *store.Header) []page.Fact {
	p := &header.Plan
	describe := func(arm plan.Arm) string {
		return describeArm(arm, header.Servers[p.ArmIndex(arm.Name)], header.UnusualOptions[arm.Name])
	}
	text := "An arm is one server under test."
	for _, alike := range analysis.GroupBy(p.Arms, describe) {
		text += fmt.Sprintf(" %s: %s.", strings.Join(analysis.Distinct(alike, armName), ", "), describe(alike[0]))
	}
	facts := []page.Fact{{Name: "Arms", Value: text}}
	if versions := analysis.Versions(header); len(versions) > 0 {
		facts = append(facts, page.Fact{Name: "Versions", Value: strings.Join(versions, "; "), Brief: true,
			Short: modulePath.ReplaceAllString(strings.Join(versions, "; "), "$1")})
	}
	return facts
}

// modulePath matches the path of a Go module, whose last word is enough to know it by.
var modulePath = regexp.MustCompile(`github\.com/[\w-]+/([\w-]+)(/v\d+)?`)

func describeArm(arm plan.Arm, server store.Server, options []string) string {
	if arm.Control {
		return "a second copy of the baseline, which shows the noise"
	}
	clauses := []string{strings.TrimSpace(ProtocolTitle(arm.Protocol) + " " + server.Revision)}
	if arm.Protocol == bareProtocol {
		clauses = []string{ProtocolTitle(arm.Protocol) + " over HTTP, with no agent protocol"}
	}
	// The revision and the clause on stdio tell these two.
	options = analysis.Filter(options, func(option string) bool {
		return option != "version="+server.Revision && option != "transport=stdio"
	})
	for _, clause := range []struct {
		applies bool
		text    string
	}{
		{arm.Upstream != "", "a gateway to " + arm.Upstream},
		{arm.Server().Origin == plan.FromCommand, "started by a command"},
		{arm.Server().Origin == plan.FromImage, "from an image"},
		{arm.Server().Origin == plan.AtURL, "already running at a url"},
		{server.Transport == store.Pipes, "on stdio"},
		{len(options) > 0, "with " + english.WordSeries(options, "and")},
		{arm.HTTP == plan.HTTP2, "on HTTP/2"},
		{arm.TLS == plan.TLSOn, "over TLS"},
		{arm.TLS == plan.TLSMutual, "over mutual TLS"},
		{arm.Auth == plan.Bearer, "with a bearer token"},
		{arm.Call != "", "calling " + arm.Call},
		{arm.Client != plan.WireClient, "through the SDK's own client"},
		{arm.RTT > 0, "behind a simulated round trip of " + duration(arm.RTT)},
		{arm.Handicap > 0, "slowed on purpose by " + duration(arm.Handicap)},
	} {
		if clause.applies {
			clauses = append(clauses, clause.text)
		}
	}
	return strings.Join(clauses, ", ")
}

// mostScenarios is how many scenarios get a line each. The table of the plan has them all.
const mostScenarios = 8

// loadFacts has a line for each scenario.
func loadFacts(p *plan.Plan) (facts []page.Fact) {
	scenarios := analysis.GroupBy(p.Conditions, func(c plan.Condition) string { return c.Scenario })
	sharesWork := slices.ContainsFunc(p.Arms, func(a plan.Arm) bool { return a.Server().HasWork })
	for _, conditions := range scenarios[:min(len(scenarios), mostScenarios)] {
		facts = append(facts, page.Fact{
			Name: "Load " + quoted(conditions[0].Scenario), Value: describeLoad(conditions, sharesWork),
		})
	}
	if rest := len(scenarios) - mostScenarios; rest > 0 {
		facts = append(facts, page.Fact{Name: "Other loads", Value: fmt.Sprintf("%d more, in the plan", rest)})
	}
	return facts
}

// describeLoad tells the conditions of one scenario. The payload and the job count only for the work function.
func describeLoad(conditions []plan.Condition, sharesWork bool) string {
	each := func(text func(plan.Condition) string) string {
		texts := analysis.Distinct(conditions, text)
		return english.WordSeries(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "or")
	}
	traffic := conditions[0].Traffic
	clauses := []string{describeTraffic(traffic), each(describeRate)}
	if conditions[0].Untimed {
		clauses, sharesWork = clauses[:1], false
	}
	ownCall := func(step plan.Step) bool { return step.Action == arms.ActionCall && step.Target == "" }
	if sharesWork && (traffic == nil || slices.ContainsFunc(traffic.Steps, ownCall)) {
		clauses = append(clauses,
			"a payload of "+each(func(c plan.Condition) string { return units.Bytes(float64(c.Payload)) }),
			each(describeJob))
	}
	if polls := each(func(c plan.Condition) string { return duration(c.Poll) }); polls != "" {
		clauses = append(clauses, "when polled, a request every "+polls)
	}
	clauses = append(clauses, each(describeWatch))
	return strings.Join(slices.DeleteFunc(clauses, func(s string) bool { return s == "" }), "; ")
}

func describeTraffic(traffic *plan.Traffic) string {
	if traffic == nil {
		return ""
	}
	var steps []string
	for _, step := range traffic.Steps {
		text := cmp.Or(step.Name, string(step.Action))
		if step.Action == arms.ActionPause {
			text = "a pause"
		} else if step.Repeat > 1 {
			text += fmt.Sprintf(" %d times", step.Repeat)
		}
		steps = append(steps, text)
	}
	if traffic.Script {
		return "an operation is one whole script (" + strings.Join(steps, ", ") + ")"
	}
	return "an operation is one call, drawn from a mix (" + strings.Join(steps, ", ") + ")"
}

func describeWatch(c plan.Condition) string {
	var phases []string
	if c.Idle > 0 {
		phases = append(phases, duration(c.Idle)+" with a session open and no call")
	}
	if c.Soak > 0 {
		phases = append(phases, "a soak of "+duration(c.Soak)+" or more, to see what the server keeps")
	}
	return strings.Join(phases, ", and ")
}

func describeRate(c plan.Condition) string {
	if c.Burst > 0 {
		return fmt.Sprintf("%d calls at once, with the arms taking turns", c.Burst)
	}
	if c.Serial {
		return "one call at a time, with the arms taking turns and no pause"
	}
	if c.Rate == 0 {
		return fmt.Sprintf("as fast as results come, %d at a time", c.Concurrency)
	}
	return units.Count(c.Rate) + " a second for each arm"
}

func describeJob(c plan.Condition) string {
	switch {
	case c.Work == 0:
		return "a job that ends at once"
	case c.Burst > 0:
		return "one job of " + duration(c.Work) + " among jobs that end at once"
	case c.Jitter > 0:
		return fmt.Sprintf("a job of %s, give or take %s", duration(c.Work), duration(c.Jitter))
	}
	return "a job of " + duration(c.Work)
}

// duration writes a setting as every other time is written, and zero as "".
func duration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return units.Micros(analysis.Micros(d))
}

func quoted(name string) string { return "“" + name + "”" }

// placeFacts names where a run took place, and the bench that made it.
func placeFacts(header *store.Header) []page.Fact {
	facts := MachineFacts(header.Machine, header.Tool)
	remote := func(a plan.Arm) bool { return a.Server().Origin == plan.AtURL }
	switch machine := &facts[0].Value; {
	case header.Cluster != nil:
		facts[0].Short = "Kubernetes " + header.Cluster.Version + ", driven from " + facts[0].Short
		*machine = fmt.Sprintf("Kubernetes %s; the driver, which sends the load, ran on %s%s",
			header.Cluster.Version, *machine, describePlacement(header.Cluster))
		if c := header.Cluster; c.Server.CPU != "" {
			facts[0].Short += fmt.Sprintf("; servers limited to CPU %s and %s", c.Server.CPU, c.Server.Memory)
			*machine += fmt.Sprintf("; each server's pod was limited to CPU %s and memory %s, a driver's to %s and %s",
				c.Server.CPU, c.Server.Memory, c.Driver.CPU, c.Driver.Memory)
		}
	case slices.ContainsFunc(header.Plan.Arms, remote):
		*machine += "; a server at a url may run elsewhere"
	default:
		*machine += "; client and servers share it, with no network between them"
	}
	return facts
}

// describePlacement says whether the load crossed a network between nodes. It is empty if no server is in a pod.
func describePlacement(cluster *store.Cluster) string {
	nodes := slices.Concat(slices.Collect(maps.Values(cluster.ServerNodes))...)
	apart := analysis.Filter(nodes, func(node string) bool { return !slices.Contains(cluster.DriverNodes, node) })
	switch {
	case len(nodes) == 0:
		return ""
	case len(apart) == len(nodes):
		return "; no server shared a node with it"
	case len(apart) == 0:
		return "; every server shared a node with it"
	}
	return "; some servers shared a node with it"
}

// MachineFacts names a machine and a version of bench.
func MachineFacts(m store.Machine, tool string) []page.Fact {
	cpu, cores := cmp.Or(m.CPU, "an unnamed CPU"), counted(m.Cores, "core")
	return []page.Fact{
		{Name: "Machine", Brief: true, Short: cores + " of " + cpu,
			Value: fmt.Sprintf("%s, %s, %s of memory, %s/%s", cpu, cores, units.Bytes(float64(m.Memory)), m.OS, m.Arch)},
		{Name: "bench", Brief: true, Value: describeTool(tool)},
	}
}

// describeTool takes the commit out of the version that Go makes up for a build from a git clone.
func describeTool(version string) string {
	if version == "" || version == "(devel)" {
		return "a build that recorded no commit"
	}
	clean, dirty := strings.CutSuffix(version, "+dirty")
	if commit, err := module.PseudoVersionRev(clean); err == nil {
		clean = "commit " + commit
	}
	if dirty {
		clean += " with uncommitted changes"
	}
	return clean
}
