package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	"wirecost/internal/analysis/profile"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/report/page"
	"wirecost/internal/report/progress"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
)

func init() { register(newProfileCommand) }

func newProfileCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "profile ARM [ARM]",
		Short: "Show where a server's time and memory go, or what changed",
		Long:  profileHelp,
		Example: `  bench profile a2a
  bench profile mcp,sdk=v1.9.1 mcp,sdk=v1.8.0
  bench profile mcp --runtime python --payload 64KiB --out profiles`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeArm(app.protocols),
	}
	overrides := addOverrideFlags(command, app.protocols)
	unused := []string{"arm", "precision", "max-time"}
	for _, name := range unused {
		command.Flags().Lookup(name).Hidden = true
	}
	source := command.Flags().String("plan", "profile", "the `PLAN` with the load: a file or a built-in name")
	format := addFormatFlag(command, "table", "markdown", "json", "html", "svg")
	out := command.Flags().String("out", "", "the `DIR` for the profiles (default results/<UTC time>-profile)")

	command.RunE = func(command *cobra.Command, specs []string) error {
		if at := slices.IndexFunc(unused, command.Flags().Changed); at >= 0 {
			return plan.Invalid(fmt.Errorf("profile has no --%s; see bench profile --help", unused[at]))
		}
		overrides.Arms = specs
		p, err := app.loadProfilePlan(*source, overrides)
		if err != nil {
			return err
		}
		dir := cmp.Or(*out, store.DefaultDir("profile", time.Now()))
		if err := store.CheckFree(dir); err != nil {
			return err
		}
		runner, err := app.localRunner(command.Context(), p)
		if err != nil {
			return err
		}
		header := drive.NewHeader(app.protocols, p, repeatCommand())
		meter := progress.New(app.stderr)
		runner.Progress = meter.Show
		rounds, stopped := runner.Profile(command.Context(), p)
		meter.Close()
		stopped = sayInterrupted(stopped)
		if len(rounds) == 0 {
			return stopped
		}
		result, err := app.storeProfiles(dir, &header, rounds)
		return errors.Join(stopped, err, report.WriteProfile(app.stdout, *format, result))
	}
	return command
}

// loadProfilePlan returns a plan with only the arms that were named, and the conditions that suit them all.
func (a *app) loadProfilePlan(source string, overrides *plan.Overrides) (*plan.Plan, error) {
	p, err := a.loadPlan([]string{source}, overrides)
	if err != nil {
		return nil, err
	}
	p.Arms = slices.DeleteFunc(p.Arms, func(arm plan.Arm) bool { return arm.Control })
	// A second arm in another runtime has gained a baseline, which stands before it.
	if len(p.Arms) == 3 && len(overrides.Arms) == 2 && p.Arms[2].Baseline == p.Arms[1].Name {
		p.Arms = slices.Delete(p.Arms, 1, 2)
	}
	if len(p.Arms) > 2 {
		return nil, plan.Invalid(fmt.Errorf("these runtimes make %d arms, and a profile has two at most", len(p.Arms)))
	}
	for i, arm := range p.Arms {
		if p.Arms[i].Baseline = ""; !arm.Server().BuiltIn() {
			return nil, plan.Invalid(fmt.Errorf("arm %s: only a built-in server samples itself for bench; "+
				"run this one under its own runtime's profiler, and load it with bench run", arm.Name))
		}
	}
	var able []plan.Condition
	for i, c := range p.Conditions {
		if reason := drive.ProfileSkip(a.protocols, p, c); reason != "" {
			a.warn(fmt.Sprintf("%s is skipped: %s", p.Title(i), reason))
		} else {
			able = append(able, c)
		}
	}
	if p.Conditions = able; len(able) == 0 {
		return nil, plan.Invalid(errors.New("nothing is left to profile"))
	}
	return p, nil
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// storeProfiles writes one file for each arm and kind, and the report. The result is whole even after an error.
func (a *app) storeProfiles(dir string, header *store.Header, rounds []drive.ProfiledRound) (report.Profile, error) {
	p, result := &header.Plan, report.Profile{Header: header, Rounds: len(rounds)}
	for i, arm := range p.Arms {
		result.Arms, header.Servers[i] = append(result.Arms, arm.Name), rounds[0][i][0].Server
	}
	err := os.MkdirAll(dir, 0o750)
	for _, kind := range []host.ProfileKind{host.CPUProfile, host.AllocProfile} {
		var sides [2]profile.Rounds
		sampled := 0
		for arm, name := range result.Arms {
			windows, all := profilesOf(rounds, arm, kind)
			if len(all) == 0 {
				continue
			}
			sides[arm+2-len(p.Arms)], sampled = windows, sampled+1
			name = notInFileName.ReplaceAllString(name, "-")
			file := filepath.Join(dir, fmt.Sprintf("%d-%.80s.%s.pprof", arm+1, name, kind))
			result.Files = append(result.Files, file)
			err = cmp.Or(err, writeMerged(file, all))
		}
		if table := profile.Compare(sides[0], sides[1]); kind == host.CPUProfile {
			result.CPU = table
		} else if sampled == len(p.Arms) {
			result.Alloc = &table
		}
	}
	return result, cmp.Or(err, a.storePages(dir, store.ProfileFile,
		func(w io.Writer, format string) error { return report.WriteProfile(w, format, result) }))
}

// storePages stores a result that is not a run, as HTML and as JSON, and says where it is.
func (a *app) storePages(dir, jsonFile string, write func(w io.Writer, format string) error) (err error) {
	for name, format := range map[string]string{store.ReportFile: "html", jsonFile: "json"} {
		err = cmp.Or(err, store.WriteFile(filepath.Join(dir, name),
			func(w io.Writer) error { return write(w, format) }))
	}
	if err == nil {
		fmt.Fprintf(a.stderr, "stored in %s, with a page in %s\n\n", page.Printable(dir), store.ReportFile)
	}
	return err
}

// profilesOf returns one arm's profiles of a kind, by round and as one list.
func profilesOf(rounds []drive.ProfiledRound, arm int, kind host.ProfileKind) (profile.Rounds, []*pprof.Profile) {
	byRound := make(profile.Rounds, len(rounds))
	var all []*pprof.Profile
	for i, round := range rounds {
		for _, sampled := range round[arm] {
			if sampled.Kind == kind {
				window := profile.Window{Profile: sampled.Profile, Operations: sampled.Operations}
				byRound[i], all = append(byRound[i], window), append(all, sampled.Profile)
			}
		}
	}
	return byRound, all
}

func writeMerged(file string, profiles []*pprof.Profile) error {
	merged, err := pprof.Merge(profiles)
	if err != nil {
		return err
	}
	return store.WriteFile(file, merged.Write)
}
