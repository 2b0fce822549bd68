package drive

import (
	"runtime"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

func TestOtherProgramsAreWhatIdlenessTheftAndOurProcessesLeave(t *testing.T) {
	start, end := time.Unix(0, 0), time.Unix(10, 0)
	before := sumCores(make([]cpu.TimesStat, 2), start)
	// The sampled busy time is too low, as it is when a load keeps step with the kernel's tick.
	after := sumCores([]cpu.TimesStat{{Idle: 4, Iowait: 1, Steal: 2, User: 1}, {Idle: 3, System: 5}}, end)
	servers := Round{Plan: &plan.Plan{}, arms: []liveArm{{local: true}, {local: true}, {local: true}, {}}}
	used := []*measure.Usage{{CPU: 3 * time.Second}, {CPU: time.Second}, nil, nil}

	want := measure.MachineLoad{Cores: 2, Span: 10 * time.Second, Stolen: 2 * time.Second, Others: 4 * time.Second}
	if got := servers.machineLoad(before, after, 2*time.Second, used, []int{0, 3}); *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := servers.machineLoad(before, after, 0, used, []int{2}); !got.OthersIncludeServers {
		t.Errorf("a local server that cannot be read: got %+v", got)
	}
	if got := sumCores(make([]cpu.TimesStat, 2), end).loadSince(before, 0); got != nil {
		t.Errorf("counters that stand still: got %+v", got)
	}
}

func TestEveryPartRecordsTheMachineAndWhetherItsServerCouldBeToldApart(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems may not tell")
	}
	url := serveJobs(t, func(workloads.Job) {})
	folder := measureAll(t, "rounds: 1\nschedule: sequential\ncontrol: false\n"+
		"arms: [http, 'http,name=url,url="+url+"']\nscenarios: [{duration: 300ms}]")
	for _, part := range parts(t, folder) {
		if m := part.Machine; m == nil || m.Cores != runtime.NumCPU() || m.Span < part.Elapsed ||
			m.OthersIncludeServers != (part.Arm == "url") {
			t.Errorf("%s: got %+v", part.Arm, m)
		}
	}
	if isThisMachine("192.0.2.1") || !isThisMachine("::1") {
		t.Error("an address was put on the wrong machine")
	}
}

func TestTheWorkTimeIsKeptWhenAServerIgnoresIt(t *testing.T) {
	url := serveJobs(t, func(workloads.Job) {})
	folder := measureAll(t, "rounds: 1\narms: ['http,url="+url+"']\nscenarios: [{rate: 20, work: 1m}]")
	if sample := parts(t, folder)[0].Samples[0]; sample.Work != time.Minute || sample.Outcome != measure.OK {
		t.Errorf("got %+v", sample)
	}
}

func TestThrottledTimeBetweenWindowsIsLeftOut(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 2\ncontrol: false")
	var total time.Duration
	runner.Progress = func(Upcoming) { total += time.Hour }
	runner.Throttled = func() time.Duration {
		total += time.Second
		return total
	}
	runner.Stored = func(block store.Block) error {
		if got := block.Parts[0].DriverThrottled; got != time.Second {
			t.Errorf("round %d was throttled for %v", block.Round, got)
		}
		return nil
	}
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil || len(folder.Keys) != 2 {
		t.Fatal(folder.Keys, err)
	}
}
