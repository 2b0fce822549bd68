package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
)

// launchers are the programs that find or fetch a package, and then start the server in it.
var launchers = []string{"npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "uvx", "uv", "pipx"}

// surveyAnswer states the result of a survey.
func (v view) surveyAnswer(measured []analysis.Surveyed) []string {
	if len(measured) == 0 {
		return []string{"No server was measured."}
	}
	paragraphs := []string{listTokens(measured), v.coldStarts(measured), mostMemory(measured), v.launched(measured)}
	if left := len(v.Survey) - len(measured); left > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("That leaves out %s that could not be measured.",
			counted(left, "server")))
	}
	return slices.DeleteFunc(paragraphs, func(s string) bool { return s == "" })
}

func listTokens(measured []analysis.Surveyed) string {
	tools, tokens, deferred, what := 0, 0, 0, "tool definitions"
	for _, s := range measured {
		tools, tokens = tools+*s.Tools, tokens+loaded(s)
		if s.DeferredTokens != nil {
			deferred, what = deferred+*s.DeferredTokens, "instructions and tool definitions"
		}
	}
	text := fmt.Sprintf("The %s of %s take about %s of a model's context before the first call (%s).",
		what, counted(len(measured), "server"), counted(tokens, "token"), counted(tools, "tool"))
	if deferred > 0 {
		text += fmt.Sprintf(" A client that loads a definition only when it needs it starts with %s.", whole(deferred))
	}
	if len(measured) > 1 && tokens > 0 {
		most := slices.MaxFunc(measured, func(a, b analysis.Surveyed) int { return loaded(a) - loaded(b) })
		text += fmt.Sprintf(" The largest share is that of %s, with %s.", most.Arm, whole(loaded(most)))
	}
	return text
}

func (v view) coldStarts(measured []analysis.Surveyed) string {
	started := analysis.Filter(measured, func(s analysis.Surveyed) bool { return s.Start != nil })
	if len(started) == 0 {
		return ""
	}
	byStart := func(a, b analysis.Surveyed) int { return cmp.Compare(a.Start.P50, b.Start.P50) }
	least, most := slices.MinFunc(started, byStart), slices.MaxFunc(started, byStart)
	text := fmt.Sprintf("A cold start takes from %s (%s) to %s (%s)",
		units.Micros(least.Start.P50), least.Arm, units.Micros(most.Start.P50), most.Arm)
	switch {
	case len(started) == 1:
		text = fmt.Sprintf("A cold start of %s takes %s", most.Arm, timing(*most.Start))
	case least.Start.High == nil || most.Start.Low == nil || *least.Start.High >= *most.Start.Low:
		text += ", a difference that may be noise"
	}
	if slices.ContainsFunc(v.Findings, func(f analysis.Finding) bool { return f.Code == "noisy_machine" }) {
		return text + ". The machine was busy with other work, so expect less on a quiet one."
	}
	return text + "."
}

// mostMemory names every server whose memory is printed as the largest.
func mostMemory(measured []analysis.Surveyed) string {
	resident := analysis.Filter(measured, func(s analysis.Surveyed) bool { return s.Memory != nil })
	if len(resident) == 0 {
		return ""
	}
	byMemory := func(a, b analysis.Surveyed) int { return cmp.Compare(*a.Memory, *b.Memory) }
	most := units.Bytes(*slices.MaxFunc(resident, byMemory).Memory)
	var names []string
	for _, s := range resident {
		if units.Bytes(*s.Memory) == most {
			names = append(names, s.Arm)
		}
	}
	return fmt.Sprintf("The most memory that one holds when idle is %s (%s).", most, listed(names))
}

// launched names the servers whose figures are partly those of a launcher.
func (v view) launched(measured []analysis.Surveyed) string {
	var names, programs []string
	for _, s := range measured {
		command := v.plan.Arms[v.plan.ArmIndex(s.Arm)].Command
		if len(command) == 0 {
			continue
		}
		program := strings.TrimSuffix(filepath.Base(command[0]), filepath.Ext(command[0]))
		if slices.Contains(launchers, program) {
			names, programs = append(names, s.Arm), append(programs, program)
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(programs)
	return fmt.Sprintf("The cold start and the memory of %s include those of %s, which can be most of both. "+
		"Starting a server's own program avoids that.", listed(names), listed(slices.Compact(programs)))
}
