package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"wirecost/arms"
	"wirecost/workloads"
)

// Default is the built-in plan that runs when none is named.
const Default = "quick"

// Summary describes a built-in plan.
type Summary struct{ Name, Description string }

// BuiltIn lists the built-in plans, the default first.
func BuiltIn() []Summary {
	var summaries []Summary
	for _, name := range workloads.PlanNames() {
		summary := Summary{Name: name}
		data, _ := workloads.Plan(name)
		if root, err := readYAML(string(data), inFile(name)); err == nil && root.find("description") != nil {
			summary.Description = root.find("description").text
		}
		if name == Default {
			summaries = slices.Insert(summaries, 0, summary)
		} else {
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

// Load reads the plan in a file, or the built-in one of that name; "" is the
// Default. A file that has a built-in plan's name is written ./name.
func Load(protocols arms.Set, source string, overrides Overrides) (p *Plan, warnings []string, err error) {
	source = cmp.Or(source, Default)
	data, builtIn := workloads.Plan(source)
	if !builtIn {
		if data, err = readFile(source); err != nil {
			return nil, nil, Invalid(err)
		}
	}
	if p, warnings, err = Parse(protocols, source, data, overrides); err != nil && !builtIn {
		err = explainConfig(source, err)
	}
	return p, warnings, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		names := workloads.PlanNames()
		if near := nearest(path, names); near != "" {
			return nil, fmt.Errorf("%s: no such file or built-in plan; did you mean %q?", path, near)
		}
		return nil, fmt.Errorf("%s: no such file or built-in plan; the built-in ones are %s", path,
			strings.Join(names, ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

// Parse reads a plan. The filename is for messages, the default name and relative paths.
func Parse(protocols arms.Set, filename string, data []byte, overrides Overrides) (p *Plan, warnings []string,
	err error) {
	d, err := parse(protocols, filename, data, overrides, thisMachine())
	if err != nil {
		return nil, nil, Invalid(err)
	}
	return &d.Plan, d.warnings(protocols), nil
}

func parse(protocols arms.Set, filename string, data []byte, overrides Overrides, m machine) (*draft, error) {
	root, err := readDocument(filename, data)
	if err != nil {
		return nil, err
	}
	root = overrides.onPlan(root)
	d := &draft{
		Plan: Plan{
			Name:   strings.TrimSuffix(filepath.Base(filename), filepath.Ext(filename)),
			Rounds: 10, Schedule: Interleaved, Seed: 1, Timeout: 30 * time.Second, MaxWait: 5 * time.Second,
		},
		warmup:    unsetWarmup,
		scenarios: []*node{{at: root.at, kind: mapNode}},
	}
	if d.dir, err = filepath.Abs(filepath.Dir(filename)); err != nil {
		return nil, err
	}
	for _, protocol := range protocols {
		d.arms = append(d.arms, &node{at: root.at, text: protocol.Name})
	}
	if err := readKeys(root, "a plan", d.keys(protocols)); err != nil {
		return nil, err
	}
	if err := d.resolveArms(protocols, root, overrides); err != nil {
		return nil, err
	}
	d.setDefaultMaxTime()
	// A running server may have a cache, and would answer the texts of an earlier run from it.
	if root.find("seed") == nil && slices.ContainsFunc(d.Arms, func(a Arm) bool { return a.Server().Origin == AtURL }) {
		d.Seed, d.FreshSeed = uint64(rand.Uint32()), true
	}
	scenarios, err := d.readScenarios(protocols, overrides)
	if err != nil {
		return nil, err
	}
	if err := d.expand(scenarios, m); err != nil {
		return nil, err
	}
	if root.find("rounds") == nil && !slices.ContainsFunc(d.Conditions, func(c Condition) bool { return !c.Serial }) {
		d.Rounds, _ = d.serialDefaults()
	}
	d.shareUpstreamSecrets()
	d.shareStepSecrets()
	d.shareStepAnswers()
	if overrides.reshapeGrids() {
		d.Conditions = distinct(d.Conditions, func(c Condition) Condition {
			c.Scenario, c.Duration, c.Warmup, c.Settle, c.Threshold = "", 0, 0, false, 0
			return c
		})
	}
	return d, d.checkModes(protocols, scenarios, len(overrides.Arms) > 0 && len(overrides.Mode) == 0)
}

func readDocument(filename string, data []byte) (*node, error) {
	if len(data) > maxSize {
		return nil, errorAt(filename, "", "the plan is larger than the limit of 1 MiB")
	}
	decoded, _, err := transform.Bytes(textDecoder(), data)
	if err != nil {
		return nil, withPlace(filename, "", err)
	}
	text := string(decoded)
	if bad := strings.IndexAny(text, "\x00\uFFFD"); bad >= 0 {
		return nil, errorAt(inFile(filename)(1+strings.Count(text[:bad], "\n")), "",
			"this is not UTF-8 text; save the plan as UTF-8")
	}
	root, err := readYAML(text, inFile(filename))
	if err == nil && root.kind == nullNode {
		root.kind = mapNode
	}
	return root, err
}

func (d *draft) resolveArms(protocols arms.Set, root *node, overrides Overrides) error {
	var err error
	var sources []armSource
	for _, arm := range d.arms {
		sources = append(sources, armSource{arm, d.dir})
	}
	written := sources
	if sources, err = overrides.onArms(protocols, sources); err != nil {
		return err
	}
	if err := asMappings(sources); err != nil {
		return err
	}
	if overrides.paired {
		sources = withWorkingFiles(sources)
	}
	if len(overrides.Arms) > 0 {
		if sources, err = withUpstreams(protocols, sources, written); err != nil {
			return err
		}
	}
	if sources, err = copyToRuntimes(sources, d.runtimes); err != nil {
		return err
	}
	if len(sources) == 0 || len(sources) > maxCells {
		return errorAt(root.where("arms"), "arms", "a plan needs at least one, and has a limit of %d cells", maxCells)
	}
	if d.Arms, err = readArms(protocols, sources); err != nil {
		return err
	}
	if slices.ContainsFunc(d.Arms, func(arm Arm) bool { return arm.Upstream != "" }) {
		if sources, err = d.linkUpstreams(protocols, sources); err == nil {
			d.Arms, err = readArms(protocols, sources)
		}
		if err != nil {
			return err
		}
	}
	if more := addRuntimeBaselines(d.Arms, sources); len(more) > len(sources) {
		if d.Arms, err = readArms(protocols, more); err != nil {
			return err
		}
		for i, source := range more {
			d.Arms[i].Added = !slices.Contains(sources, source)
		}
		sources = more
	}
	// Other arms than the plan's own are not known to be steps.
	d.Ladder = d.Ladder && len(overrides.Arms) == 0
	if d.Ladder && len(d.Arms) < 2 {
		return errorAt(root.where("ladder"), "ladder", "needs at least two arms")
	}
	sources = d.addTunings(protocols, sources)
	if err := cmp.Or(checkCallbackPorts(d.Arms, sources), d.pairArms(sources)); err != nil {
		return err
	}
	if overrides.paired {
		d.pairGateways(sources)
	}
	if !d.Ladder { // whose arms are set against each other, and so need one baseline
		sources = d.addFairBaselines(protocols, sources)
	}
	alignClients(d.Arms)
	if d.control || root.find("control") == nil && d.Arms[0].URL == "" {
		return d.addControls(sources)
	}
	return nil
}
