package plan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestGridsAndTheirLabels(t *testing.T) {
	const two = `scenarios:
  - {name: a, rate: 50, connection: [reuse, close]}
  - {name: b, mode: [blocking, polling], work: 1s}`
	for _, test := range []struct {
		text      string
		overrides Overrides
		want      string
	}{
		{two, Overrides{}, "a blocking reuse; a blocking close; b blocking; b polling"},
		{two, Overrides{Mode: []string{"polling", "Polling"}}, "a polling reuse; a polling close; b polling"},
		{two, Overrides{Mode: []string{"push"}, Connection: []string{"close"}, Rate: []string{"5,max"}},
			"a push 5/s; a push max; b push 5/s; b push max"},
		{"scenarios: [{rate: 50}, {rate: 60}]", Overrides{}, "short blocking; short-2 blocking"},
		{"scenarios: [{rate: 50}, {rate: 60}]", Overrides{Rate: []string{"70"}}, "short blocking"},
		{"scenarios: {mode: [push, polling], work: 1s, poll: [10ms, 20ms]}", Overrides{},
			"long push; long polling every 10ms; long polling every 20ms"},
		{"scenarios: {mode: polling, work: [1s, 2s]}", Overrides{}, "long polling work 1s; long polling work 2s"},
		{"scenarios: {concurrency: [1, 2], payload: [1KiB, 1024, 1025]}", Overrides{},
			"short blocking ×1 1KiB; short blocking ×1 1025B; short blocking ×2 1KiB; short blocking ×2 1025B"},
	} {
		if got := labels(&read(t, test.text, test.overrides).Plan); got != test.want {
			t.Errorf("%s with %+v:\n got %s\nwant %s", test.text, test.overrides, got, test.want)
		}
	}
}

func TestOverrides(t *testing.T) {
	const text = "ladder: true\narms: [bare, 'rich,name=mine,store=lean']\nscenarios: {duration: 9s, warmup: 9s, " +
		"mode: [blocking, push]}"
	d := read(t, text, Overrides{Arms: []string{"mine", "rich"}, Rounds: "3", Seed: "7", Duration: "1s", Warmup: "0",
		Schedule: "sequential"})
	if c := d.Conditions[0]; armNames(d.Arms) != "mine control rich" || d.Arms[0].Options["store"] != "lean" ||
		d.Ladder ||
		d.Rounds != 3 || d.Seed != 7 || c.Duration != time.Second || c.Warmup != 0 || c.Group != 1 {
		t.Errorf("got %+v", d.Plan)
	}
	wantRefusal(t, text, Overrides{Rate: []string{"fast"}}, `--rate: "fast" is not a rate`)
	wantRefusal(t, text, Overrides{Arms: []string{"bare", "rich,tls=maybe"}}, "--arm #2: tls:")

	// The plan's modes were chosen for other arms, so only a mode that is asked for is refused.
	echo := []string{"rich,url=http://h,call=echo"}
	if d := read(t, text, Overrides{Arms: echo}); len(d.Able(toys, d.Conditions[0])) != 1 ||
		len(d.Able(toys, d.Conditions[1])) != 0 {
		t.Errorf("got %+v", d.Plan)
	}
	wantRefusal(t, text, Overrides{Arms: echo, Mode: []string{"blocking,push"}}, "--mode: no arm can do push")
}

func TestConcurrencyAndGroup(t *testing.T) {
	for text, want := range map[string][2]int{
		"scenarios: {rate: max, work: 1s}":                                 {16, 1},
		"scenarios: {rate: 10}":                                            {16, 49},
		"scenarios: {rate: 10000}":                                         {1000, 2},
		"scenarios: {rate: 3, payload: 1MiB}":                              {16, 2},
		"group: 3\nscenarios: {rate: 10}":                                  {16, 3},
		"scenarios: {mode: polling, work: 1s, jitter: 200ms, poll: 250ms}": {300, 4},
		"arms: bare,rtt=150ms":                                             {100, 4},
	} {
		if c := read(t, text, Overrides{}).Conditions[0]; [2]int{c.Concurrency, c.Group} != want {
			t.Errorf("%s: concurrency %d and group %d, want %v", text, c.Concurrency, c.Group, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range [][2]string{
		{"scenarios: {work: 1s, concurrency: 100}", ""},
		{"scenarios: {work: 1s, concurrency: 99}", "needs about 100 operations in flight, but concurrency is 99"},
		{"arms: bare,rtt=1s\nscenarios: {concurrency: 8}", "but concurrency is 8"},
		{"arms: rich,command=s", "where to listen"},
		{"arms: rich,command=s,transport=stdio", ""},
		{"cooldown: 1s", "no effect"},
		{"arms: [bare, 'rich,url=http://h,call=e']\nscenarios: {mode: push}", "can do none"},
		{"arms: [bare, 'rich,url=http://h,input={a: b}']\nscenarios: {work: 10ms}", "look faster"},
	} {
		text, want := c[0], c[1]
		got := strings.Join(read(t, text, Overrides{}).warnings(toys), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEstimate(t *testing.T) {
	const text = "rounds: 2\nduration: 1s\nwarmup: 100ms\ncooldown: 1s\nscenarios: {mode: polling, work: 500ms, " +
		"jitter: 100ms, poll: 50ms}\n"
	const window = (100 + 20 + 50 + 1000 + 650 + 15) * time.Millisecond
	for schedule, want := range map[string]time.Duration{
		"interleaved": 2 * (window + 3*serverStart),
		"sequential":  6*(window+serverStart) + 5*time.Second,
	} {
		if got := read(t, text, Overrides{Schedule: schedule}).Estimate(toys); got != want {
			t.Errorf("%s: got %v, want %v", schedule, got, want)
		}
	}
}

func TestWindowsHoldEachArmOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var able []int
		for arm := range random.IntN(20) {
			if random.IntN(4) > 0 {
				able = append(able, arm)
			}
		}
		group := 1 + random.IntN(8)
		windows := (&Plan{Arms: make([]Arm, 100)}).Windows(Condition{Group: group}, able)
		shared := group > 1 && len(able) > 1 && able[0] == 0
		var seen []int
		for i, window := range windows {
			if spread := len(window) - len(windows[len(windows)-1]); len(window) == 0 || len(window) > group ||
				spread < -1 || spread > 1 {
				t.Fatalf("group %d of %v: bad sizes in %v", group, able, windows)
			}
			if shared && (window[0] != 0 || len(window) < 2) {
				t.Fatalf("group %d of %v: no pair with the baseline in %v", group, able, windows)
			}
			if shared && i > 0 {
				window = window[1:]
			}
			seen = append(seen, window...)
		}
		if !slices.Equal(seen, able) || len(able) <= group && len(windows) > 1 {
			t.Fatalf("group %d of %v: got %v", group, able, windows)
		}
	}
}
