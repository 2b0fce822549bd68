package report

import (
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/profile"
	"wirecost/internal/analysis/units"
	"wirecost/internal/store"
)

// profileJSON is the output of --format json. What says before is null for a single arm.
type profileJSON struct {
	Format      int        `json:"format"`
	Arms        []string   `json:"arms"`
	Conditions  []string   `json:"conditions"`
	Rounds      int        `json:"rounds"`
	Total       cpuRow     `json:"total"`
	Layers      []cpuRow   `json:"layers"`
	Functions   []cpuRow   `json:"functions"`
	Allocations *allocJSON `json:"allocations"`
	Retained    *allocJSON `json:"retained"`
	Files       []string   `json:"files"`

	compare.Origin
	Servers []store.Server `json:"servers"`
	Caveats []string       `json:"caveats"`
}

type allocJSON struct {
	Total     allocRow   `json:"total"`
	Layers    []allocRow `json:"layers"`
	Functions []allocRow `json:"functions"`
}

type rowFacts struct {
	Name          string        `json:"name"`
	Layer         profile.Layer `json:"layer,omitempty"`
	Caller        string        `json:"sdk_caller,omitempty"`
	OwnCaller     string        `json:"own_caller,omitempty"`
	Changed       bool          `json:"changed"`
	BeforeSamples int64         `json:"before_samples"`
	AfterSamples  int64         `json:"after_samples"`
}

type cpuRow struct {
	rowFacts
	Before *float64 `json:"before_us"`
	After  float64  `json:"after_us"`
	Margin *float64 `json:"margin_us"`
}

type allocRow struct {
	rowFacts
	Before *float64 `json:"before_bytes"`
	After  float64  `json:"after_bytes"`
	Margin *float64 `json:"margin_bytes"`
}

func (p Profile) export() profileJSON {
	out := profileJSON{
		Format: 1, Arms: p.Arms, Rounds: p.Rounds, Files: p.Files,
		Origin: compare.OriginOf(p.Header), Servers: p.Header.Servers, Caveats: append(p.warnings(), profileLimits),
	}
	for i := range p.Header.Plan.Conditions {
		if len(p.Header.Able(i)) == len(p.Arms) {
			out.Conditions = append(out.Conditions, p.Header.Plan.Label(i))
		}
	}
	out.Total, out.Layers, out.Functions = exportTable[cpuRow](p.CPU, p.paired(), 1e3)
	out.Allocations, out.Retained = p.exportBytes(p.Alloc), p.exportBytes(p.Retained)
	return out
}

func (p Profile) exportBytes(table *profile.Table) (out *allocJSON) {
	if table != nil {
		out = &allocJSON{}
		out.Total, out.Layers, out.Functions = exportTable[allocRow](*table, p.paired(), 1)
	}
	return out
}

func exportTable[R cpuRow | allocRow](t profile.Table, paired bool, unit float64) (total R, layers, functions []R) {
	export := func(row profile.Row, function bool) R {
		out := cpuRow{After: row.After / unit}
		out.Name, out.BeforeSamples, out.AfterSamples = row.Name, row.BeforeSamples, row.AfterSamples
		if function {
			out.Layer, out.Caller, out.OwnCaller = row.Layer, row.Caller, row.OwnCaller
		}
		if paired {
			out.Before, out.Changed = new(row.Before/unit), row.Changed()
		}
		if units.Finite(row.Margin) {
			out.Margin = new(row.Margin / unit)
		}
		return R(out)
	}
	layers, functions = []R{}, []R{}
	for _, row := range t.Layers {
		layers = append(layers, export(row, false))
	}
	for _, row := range t.Functions {
		functions = append(functions, export(row, true))
	}
	return export(t.Total, false), layers, functions
}
