package drive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Resume returns the plan with which to finish a stored run, and notes in the
// run if it goes on elsewhere. The plan may be given again for its secrets,
// which are never stored; otherwise given is nil.
func Resume(folder *store.Run, given *plan.Plan) (*plan.Plan, error) {
	if folder.Header.Cluster != nil {
		return nil, plan.Invalid(fmt.Errorf("%s was run on a cluster: finish it with bench kube run --resume",
			folder.Dir))
	}
	if folder.Header.Search != nil {
		return nil, plan.Invalid(fmt.Errorf(
			"%s is a capacity search, which cannot be resumed: run bench capacity again", folder.Dir))
	}
	p := folder.Header.Plan
	if len(folder.Header.Cells) != len(p.Conditions)*len(p.Arms) {
		return nil, fmt.Errorf("%s is damaged: its cells do not match its plan",
			filepath.Join(folder.Dir, store.HeaderFile))
	}
	p.Arms = slices.Clone(p.Arms)
	if given == nil {
		if err := p.Restore(); err != nil {
			return nil, plan.Invalid(err)
		}
	} else {
		stored, _ := json.Marshal(p) // it came from JSON
		offered, _ := json.Marshal(given.Redacted())
		if !bytes.Equal(stored, offered) {
			return nil, plan.Invalid(fmt.Errorf(
				"this plan differs from the one in %s: give the same plan and flags as then, or none", folder.Dir))
		}
		p.Arms = given.Arms
	}
	// "latest" may have moved since.
	for i, arm := range p.Arms {
		if built := folder.Header.Servers[i].SDKVersion; arm.SDK == "latest" && built != "" {
			p.Arms[i].SDK = built
		}
	}

	const moved = "the run was resumed on another machine, so its rounds are not alike; " +
		"repeat it on one machine before quoting it"
	here, before := ThisMachine(), folder.Header.Machine
	if (here.CPU != before.CPU || here.Cores != before.Cores || here.OS != before.OS) && !folder.Complete() &&
		!slices.Contains(folder.Header.Warnings, moved) {
		folder.Header.Warnings = append(folder.Header.Warnings, moved)
		return &p, folder.SaveHeader()
	}
	return &p, nil
}
