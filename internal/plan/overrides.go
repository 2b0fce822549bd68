package plan

import (
	"os"
	"reflect"
	"slices"
	"strings"

	"wirecost/arms"
)

// Overrides are the flags that replace a plan's keys, as they were typed. An
// empty one leaves its key alone; the others apply to every scenario.
type Overrides struct {
	// Arms are PROTOCOL[,key=value...], or the names that the plan gave to its own.
	Arms []string
	// An entry of these lists may hold several values, with commas between them.
	Mode, Rate, Concurrency, Connection, Payload, Runtime []string
	// Scenarios, if set, are the only ones that a gate measures.
	Scenarios []string
	// gateLoads says that the scenarios are those of the built-in gate.
	gateLoads bool

	Rounds, Duration, Warmup, Schedule, Seed, Precision, MaxTime string

	// paired says that a lone arm at a git ref is followed by the same arm on the working files.
	paired bool
}

// override replaces a key of a mapping with a flag's values, if it has any.
func override(n *node, key string, values ...string) *node {
	joined := strings.Join(values, ",")
	if joined == "" || n.kind != mapNode {
		return n
	}
	list := &node{at: flagOf(key), kind: listNode}
	for item := range strings.SplitSeq(joined, ",") {
		list.items = append(list.items, &node{at: list.at, text: strings.TrimSpace(item)})
	}
	if len(list.items) == 1 {
		list = list.items[0]
	}
	return n.with(key, list)
}

// flagOf returns the flag that replaces a key.
func flagOf(key string) string {
	if key == "runtimes" {
		return "--runtime"
	}
	return "--" + strings.ReplaceAll(key, "_", "-")
}

func (o Overrides) onPlan(n *node) *node {
	n = override(n, "rounds", o.Rounds)
	n = override(n, "runtimes", o.Runtime...)
	n = override(n, "precision", o.Precision)
	n = override(n, "max_time", o.MaxTime)
	n = override(n, "schedule", o.Schedule)
	return override(n, "seed", o.Seed)
}

func (o Overrides) onScenario(n *node) *node {
	n = override(n, "mode", o.Mode...)
	if !o.gateLoads || slices.Contains(lightLoads, n.find("name").text) {
		n = override(n, "rate", o.Rate...)
	}
	n = override(n, "concurrency", o.Concurrency...)
	n = override(n, "connection", o.Connection...)
	n = override(n, "payload", o.Payload...)
	n = override(n, "duration", o.Duration)
	return override(n, "warmup", o.Warmup)
}

// OnlyExtend reports whether there is no flag but those that Plan.Extend takes.
func (o Overrides) OnlyExtend() bool {
	o.Rounds, o.Precision, o.MaxTime = "", "", ""
	return reflect.ValueOf(o).IsZero()
}

// reshapeGrids reports whether scenarios that differed may now be alike.
func (o Overrides) reshapeGrids() bool {
	return len(o.Mode)+len(o.Rate)+len(o.Concurrency)+len(o.Connection)+len(o.Payload) > 0
}

// onArms returns the arms of the flags, if there are any, in place of the plan's.
func (o Overrides) onArms(protocols arms.Set, written []armSource) ([]armSource, error) {
	if len(o.Arms) == 0 {
		return written, nil
	}
	dir, err := os.Getwd()
	sources := make([]armSource, len(o.Arms))
	for i, spec := range o.Arms {
		sources[i] = armSource{&node{at: numbered("--arm", i, len(o.Arms)), text: spec}, dir}
		own := slices.IndexFunc(written, func(arm armSource) bool { return arm.writtenName() == spec })
		if own >= 0 && spec != "" && protocols.Find(spec) == nil {
			sources[i] = written[own]
		}
	}
	return sources, err
}

func (s armSource) writtenName() string {
	arm := s.node
	if arm.kind == scalarNode {
		if mapping, err := specNode(arm.at, arm.text); err == nil {
			arm = mapping
		}
	}
	if name := arm.find("name"); name != nil {
		return name.text
	}
	return ""
}
