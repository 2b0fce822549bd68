package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// RuntimeCost is what an arm adds to one operation of a baseline in its own runtime. The time and the ratio are
// those of the arm's Cell. These figures have no interval.
type RuntimeCost struct {
	Condition int          `json:"condition"`
	Runtime   plan.Runtime `json:"runtime"`
	Arm       string       `json:"arm"`
	Baseline  string       `json:"baseline"`
	WireBytes float64      `json:"wire_bytes"`
	CPU       *float64     `json:"cpu_us"`
	// Memory is before any call, so that it has none of the jobs that a server keeps.
	Memory *float64 `json:"peak_rss_bytes"`
}

// holdsEverySDK reports whether an arm's server is bench itself, whose memory and start are not those of one protocol.
func holdsEverySDK(arm plan.Arm) bool {
	return arm.Server().Runtime == plan.Go && arm.SDK == "" && arm.Library == ""
}

// startComparable reports whether the cell's start against its baseline's would tell what its SDK adds.
func (c *cellData) startComparable() bool {
	baseline := c.header.Plan.Arms[c.header.Plan.ArmIndex(c.Family())]
	sameSDK := c.arm.Protocol == baseline.Protocol && c.arm.Library == baseline.Library && c.arm.SDK == baseline.SDK
	return sameSDK || !holdsEverySDK(c.arm) && !holdsEverySDK(baseline)
}

// InOwnRuntime reports whether the cell is of a built-in arm that is measured against a baseline in the same runtime.
func (s *Summary) InOwnRuntime(c *Cell) bool {
	if c.Baseline == nil || c.Runtime == nil || c.Control {
		return false
	}
	p := &s.Header.Plan
	return p.Arms[p.ArmIndex(*c.Baseline)].Server().Runtime == *c.Runtime
}

// runtimeCosts rests on clean cells. It is empty unless several runtimes have baselines of their own.
func (s *Summary) runtimeCosts() (costs []RuntimeCost) {
	cells := s.cellsWhere(s.InOwnRuntime)
	if len(GroupBy(cells, func(c *Cell) plan.Runtime { return *c.Runtime })) < 2 {
		return nil
	}
	for _, c := range cells {
		baseline := s.Cell(c.Condition, *c.Baseline)
		if !c.Quotable() || !baseline.Quotable() {
			continue
		}
		cost := RuntimeCost{
			Condition: c.Condition, Runtime: *c.Runtime, Arm: c.Arm, Baseline: baseline.Arm,
			WireBytes: *c.Figure(Bytes) - *baseline.Figure(Bytes),
		}
		if own, other := c.Server, baseline.Server; own != nil && other != nil {
			cost.CPU = new(own.CPUPerOp - other.CPUPerOp)
			if own.FreshRSS != nil && other.FreshRSS != nil {
				cost.Memory = new(*own.FreshRSS - *other.FreshRSS)
			}
		}
		costs = append(costs, cost)
	}
	return costs
}

// Versions names, in one line for each runtime, its version and those of its SDKs, as the running servers told them.
// Where a run has several versions of one SDK, each is followed by its arms. An arm with a source gets a line.
func Versions(header *store.Header) (lines []string) {
	builtIn := Filter(header.Plan.Arms, func(a plan.Arm) bool { return a.Server().BuiltIn() })
	server := func(a plan.Arm) store.Server { return serverOf(header, a.Name) }
	for _, same := range GroupBy(builtIn, func(a plan.Arm) plan.Runtime { return a.Server().Runtime }) {
		var runtime string
		for _, arm := range same {
			runtime = cmp.Or(runtime, server(arm).RuntimeVersion, strings.Replace(server(arm).Go, "go", "go ", 1))
		}
		var sdks []string
		withSDK := Filter(same, func(a plan.Arm) bool { return server(a).SDKVersion != "" && !a.Control })
		for _, sameSDK := range GroupBy(withSDK, func(a plan.Arm) string { return server(a).SDK }) {
			versions := GroupBy(sameSDK, func(a plan.Arm) string { return sdkOf(server(a)) })
			for _, users := range versions {
				sdk := sdkOf(server(users[0]))
				if len(versions) > 1 {
					sdk += " (" + armNames(users) + ")"
				}
				sdks = append(sdks, sdk)
			}
		}
		if len(sdks) > 0 {
			runtime += ": " + strings.Join(sdks, ", ")
		}
		if runtime != "" {
			lines = append(lines, runtime)
		}
	}
	for _, arm := range header.Plan.Arms {
		if own := server(arm); arm.Source != "" && own.SDKCommit != "" && !arm.Control {
			lines = append(lines, arm.Name+sdkOf(own))
		}
	}
	return lines
}

func sdkOf(server store.Server) string {
	if server.SDKCommit == "" {
		return server.SDK + " " + server.SDKVersion
	}
	sdk := fmt.Sprintf("%s at commit %.12s", server.SDK, server.SDKCommit)
	if server.SDKDirty {
		sdk += " with uncommitted changes"
	}
	return sdk
}
