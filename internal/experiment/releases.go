package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/server"
	"wirecost/internal/stats"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/runtimes"
)

const (
	// MostReleases bounds a run, since the servers of all its releases are up at once.
	MostReleases = 50
	// releasesTime is the most that the gate's own plan gets, unless a flag gives it more.
	releasesTime = 8 * time.Minute
	// releasesSettle is each server's warm-up in that plan. Ten in Node would otherwise take three minutes a round.
	releasesSettle = 6 * time.Second
)

var versionLike = regexp.MustCompile(`^v?\d+(\.\d|$)`)

// Span picks releases: all from the version Since on or, if that is empty, the Last few.
type Span struct {
	Last  int
	Since string
}

// Releases measures the releases of an SDK side by side. The gate has one arm, which names the SDK.
func (l *Lab) Releases(ctx context.Context, g Gate, span Span) Outcome {
	g.Out = cmp.Or(g.Out, store.DefaultDir("releases", time.Now()))
	if err := store.CheckFree(g.Out); err != nil {
		return Outcome{Err: err}
	}
	p, list, err := l.planReleases(ctx, g, span)
	if err != nil {
		return Outcome{Err: SayInterrupted(err)}
	}
	return l.beginReleases(ctx, p, list, g.Options.Stored(p.Rounds), g.Out)
}

// planReleases returns a plan with an arm for each release that is installed, and what became of the others.
func (l *Lab) planReleases(ctx context.Context, g Gate, span Span) (*plan.Plan, []store.Release, error) {
	spec := g.Overrides.Arms[0]
	parsed, err := plan.ParseArms(l.Protocols, []string{spec})
	if err == nil && (parsed[0].Package() == "" || parsed[0].SDK != "") {
		err = errors.New("the arm must be a built-in server on an SDK, without the key sdk, as in mcp,runtime=python")
	}
	if err != nil {
		return nil, nil, plan.Invalid(err)
	}
	arm, installer := parsed[0], server.Installer(l.Say)
	versions, err := installer.Releases(ctx, arm.Language(), arm.Language().Libraries.Lines(arm.Protocol, arm.Library))
	if err != nil {
		return nil, nil, err
	}
	if versions, err = span.of(versions); err != nil {
		return nil, nil, plan.Invalid(err)
	}
	list := make([]store.Release, len(versions))
	g.Overrides.Arms, spec = nil, plan.SpecWithout(spec, "name", "runtime")+",runtime="+arm.Language().Name
	for i, version := range versions {
		own := spec + ",name=" + version + ",sdk=" + version
		list[i].Version = version
		if _, err := plan.ParseArms(l.Protocols, []string{own}); err != nil {
			list[i].Error = err.Error()
		} else {
			g.Overrides.Arms = append(g.Overrides.Arms, own)
		}
	}
	switch count := len(g.Overrides.Arms); {
	case count == 0:
		return nil, nil, nothingMeasured(list)
	case count == 1: // a gate's plan is made for two, and chain takes this one out again
		g.Overrides.Arms = append(g.Overrides.Arms, spec)
	case count > MostReleases:
		return nil, nil, plan.Invalid(fmt.Errorf("that is %d releases, and the limit for one run is %d", count,
			MostReleases))
	}
	p, warnings, err := plan.LoadGate(l.Protocols, g.Plan, g.Overrides)
	if err != nil {
		return nil, nil, err
	}
	if l.Warn(warnings...); cmp.Or(g.Plan, plan.GatePlan) == plan.GatePlan {
		p.SettleFor = releasesSettle
		if p.LengthenRounds(g.Options.ResultsNeeded(), g.Overrides); g.Overrides.MaxTime == "" {
			p.MaxTime = min(p.MaxTime, releasesTime)
		}
	}
	for i, release := range list {
		if at := p.ArmIndex(release.Version); at >= 0 {
			list[i].Error = l.whyUnusable(ctx, p, at)
		}
	}
	return p, list, ctx.Err()
}

// whyUnusable installs an arm, and says why it cannot be measured, or "".
func (l *Lab) whyUnusable(ctx context.Context, p *plan.Plan, index int) string {
	arm := p.Arms[index]
	if !slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return arm.Offer(l.Protocols, c).Skip == "" }) {
		return arm.Offer(l.Protocols, p.Conditions[0]).Skip
	}
	_, err := l.Launcher(ctx, arm)
	if err == nil || ctx.Err() != nil {
		return ""
	}
	l.Warn(err.Error())
	return cmp.Or(errors.Unwrap(err), err).Error()
}

// of picks from releases that are in order.
func (s Span) of(versions []string) ([]string, error) {
	since := strings.ToLower(strings.TrimSpace(s.Since))
	switch {
	case s.Since == "" && s.Last < 1:
		return nil, errors.New("--last must be at least 1")
	case s.Since == "":
		return versions[max(len(versions)-s.Last, 0):], nil
	case !versionLike.MatchString(since):
		return nil, fmt.Errorf("--since takes a version, such as %s", versions[len(versions)-1])
	}
	first := slices.IndexFunc(versions, func(version string) bool { return !runtimes.Older(version, since) })
	if first < 0 {
		return nil, fmt.Errorf("there is no release since %s; the newest is %s", since, versions[len(versions)-1])
	}
	return versions[first:], nil
}

// chain leaves a plan the arms of the releases that have no error, each with the one before as its baseline.
func chain(p plan.Plan, list []store.Release) *plan.Plan {
	all, before := p, ""
	p.Arms = nil
	for _, release := range list {
		if release.Error == "" {
			arm := all.Arms[all.ArmIndex(release.Version)]
			arm.Baseline, before = before, arm.Name
			p.Arms = append(p.Arms, arm)
		}
	}
	return &p
}

func nothingMeasured(list []store.Release) error {
	text := "no release could be measured"
	for _, release := range list {
		text += "\n" + release.Version + ": " + release.Error
	}
	return errors.New(text)
}

func (l *Lab) beginReleases(
	ctx context.Context, p *plan.Plan, list []store.Release, gate *store.Gate, out string,
) Outcome {
	if p = chain(*p, list); len(p.Arms) == 0 {
		return Outcome{Err: nothingMeasured(list)}
	}
	header := l.header(p)
	header.Gate, header.Releases = gate, list
	folder, err := create(out, header)
	if err != nil {
		return Outcome{Err: err}
	}
	return l.measureReleases(ctx, p, folder)
}

// measureReleases finishes a run of releases. If the server of one is lost, the others begin again without it: the
// next has a new baseline, and a plan does not change while it runs.
func (l *Lab) measureReleases(ctx context.Context, p *plan.Plan, folder *store.Run) Outcome {
	header := &folder.Header
	method := drive.Method{Block: blockOfReleases, FewestRounds: stats.MinRounds}
	if len(p.Arms) > 1 {
		method.Until = untilDecided
	}
	stopped := l.measure(ctx, p, folder, method)
	if lost, is := errors.AsType[*drive.ArmError](stopped); is && ctx.Err() == nil {
		l.Warn(fmt.Sprintf("going on without %s: %v", lost.Arm, lost.Err))
		at := slices.IndexFunc(header.Releases, func(r store.Release) bool { return r.Version == lost.Arm })
		if err := folder.SetAside("with-" + lost.Arm); err != nil {
			return Outcome{Err: errors.Join(stopped, err)}
		}
		header.Releases[at].Error = lost.Err.Error()
		return l.beginReleases(ctx, p, header.Releases, header.Gate, folder.Dir)
	}
	if len(folder.Keys) == 0 {
		return Outcome{Err: stopped}
	}
	if stopped != nil {
		stopped = fmt.Errorf("%w\nThe finished part is stored. For the rest: %s", stopped, resumeCommand(folder))
	}
	write := func(w io.Writer, format string) error { return report.WriteStored(w, format, folder) }
	return Outcome{write, errors.Join(stopped, l.storePage(folder.Dir, store.ReportFile, "", write))}
}

// blockOfReleases takes a release for lost if it gives no right result at all under the plan's first load.
func blockOfReleases(ctx context.Context, round *drive.Round, condition int) ([]store.Part, error) {
	parts, err := round.Windows(ctx, condition)
	for _, part := range parts {
		right := slices.ContainsFunc(part.Samples, func(s measure.Sample) bool { return s.Outcome == measure.OK })
		if condition == 0 && round.Number == 1 && !right && len(part.Examples) > 0 {
			why := strings.Join(slices.Sorted(maps.Values(part.Examples)), "; ")
			return parts, cmp.Or[error](round.Err(), &drive.ArmError{Arm: part.Arm,
				Err: errors.New("every call failed: " + why)})
		}
	}
	return parts, err
}
