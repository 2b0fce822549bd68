package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"wirecost/arms"
)

func TestEmptyPlanHasEveryDefault(t *testing.T) {
	arm := func(name, protocol string, options arms.Options) Arm {
		return Arm{Name: name, Protocol: protocol, Control: name == ControlName, Options: options, Client: WireClient,
			TLS: TLSOff, HTTP: HTTP1, Auth: NoAuth}
	}
	want := Plan{
		Name: "p", Rounds: 10, Schedule: Interleaved, Seed: 1, Timeout: 30 * time.Second, MaxWait: 5 * time.Second,
		Arms: []Arm{arm("bare", "bare", nil), arm("control", "bare", nil),
			arm("rich", "rich", arms.Options{"version": "1.0", "transport": "http", "store": "sdk"})},
		Conditions: []Condition{{
			Scenario: "short", Mode: arms.Blocking, Rate: 100, Concurrency: 16, Connection: Reuse, Payload: 11,
			Duration: 3 * time.Second, Warmup: 500 * time.Millisecond, Settle: true, Group: 4,
			DefaultConcurrency: 16,
		}},
	}
	for _, text := range []string{"", "\n", "# nothing\n", "---\n", "{}", "---\n...\n", "%YAML 1.2\n---\n"} {
		if diff := cmp.Diff(want, read(t, text, Overrides{}).Plan); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestPlansAsPeopleTypeThem(t *testing.T) {
	const tidy = `control: false
arms:
  - {protocol: rich, name: é, version: "1.0", tls: "on", http: "2", sdk: v1.8.0}
  - {protocol: rich, name: b, version: "2026-07-28", tls: "on", http: "2", sdk: v1.8.0}
scenarios:
  - {rate: 100, payload: 1024, work: 500ms, duration: 90s}
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tidy)
	t.Setenv("RATE", "100")
	want := read(t, tidy, Overrides{}).Plan
	for name, text := range map[string]string{
		"crlf":      strings.ReplaceAll(tidy, "\n", "\r\n"),
		"bom":       "\uFEFF" + tidy,
		"utf-16":    utf16,
		"unquoted":  strings.ReplaceAll(tidy, `"`, ""),
		"documents": "---\n" + tidy + "---\n# the end\n",
		"tabs":      strings.ReplaceAll(tidy, "control: false", "control:\tfalse\t# why"),
		"spellings": strings.NewReplacer("rich", "RICH", `"on"`, "yes", "false", "Off", "v1.8", "1.8", `"1.0"`, "1",
			"100", "6000/m", "1024", "1 KiB", "500ms", "500 ms", "90s", "1 min 30 sec").Replace(tidy),
		"per second": strings.NewReplacer("100", "[100/s, 100 rps, 10/100ms, 1e2]", `"on"`, "true").Replace(tidy),
		"variable":   strings.ReplaceAll(tidy, "100", `"${RATE}"`),
		"merge": `control: no
arms:
  - &first {protocol: rich, name: é, tls: on, http: 2, sdk: v1.8.0}
  - name: b
    <<: *first
    version: 2026-07-28
scenarios: {rate: 100, payload: 1024B, work: 0.5s, duration: 1m30s}`,
		"json and short arms": `{
	"control": false,
	"arms": ["rich,name=é,tls=on,http=2,sdk=1.8.0", "rich, name=b, version=2026-07-28, tls=on, http=2, sdk=v1.8.0"],
	"scenarios": [{"rate": 100, "payload": 1024, "work": "500ms", "duration": "90s"}]
}`,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, read(t, text, Overrides{}).Plan); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMistakesNameTheirPlaceAndCause(t *testing.T) {
	for _, c := range [][2]string{
		{"seed: 2\nronds: 3", `p.yaml:2: "ronds" is not a key of a plan; did you mean "rounds"?`},
		{"rate: 3", "p.yaml:1: rate is not a key of a plan; it belongs in an entry of scenarios"},
		{"rounds: 3\r\n# c\r\nrounds: 4", `p.yaml:3: the key "rounds" is set twice; the first is at p.yaml:1`},
		{"rounds: 3\n---\nrounds: 4", "p.yaml:3: a second YAML document"},
		{"rounds:", "p.yaml:1: rounds: has no value"},
		{"rounds: 2.5", "is not a whole number"},
		{"rounds: 0", "the least is 1"},
		{"rounds: [1, 2]", "takes one value"},
		{"rounds:3", "mind the space after the colon"},
		{"- bare", "a plan is a mapping"},
		{"duration: 3", `duration: "3" needs a unit`},
		{"warmup: -1s", "is too short"},
		{"group: 1", "the least is 2"},
		{"seed: -1", "from 0 up"},
		{"name: caf\xe9", "p.yaml:1: this is not UTF-8"},
		{"name: *nowhere", "no anchor"},
		{"arms: &a [*a]", "no anchor"},
		{"arms:\n\t- bare", "p.yaml:2: not valid YAML: indent with spaces"},
		{"arms: []", "the list is empty"},
		{"arms:\n- bare\n- protocol: rech", `p.yaml:3: protocol: "rech" is not a valid value; did you mean "rich"?`},
		{"arms:\n- Protocol: rich", `did you mean "protocol"?`},
		{"arms:\n- name: x", "needs the key protocol"},
		{"arms: {protocol: bare, store: sdk}", "bare has no such option; it belongs to rich"},
		{"arms:\n- protocol: rich\n  url: http://h\n  store: lean",
			"p.yaml:4: store: is a choice inside the built-in server"},
		{"arms:\n- protocol: rich\n  url: ${WIRECOST_UNSET}",
			"p.yaml:3: url: the environment variable WIRECOST_UNSET is not set"},
		{"arms:\n- protocol: rich\n  expect: {{text}}", "put quotes around"},
		{"arms:\n- {protocol: rich, headers: {A: Bearer ${T}}}", "put quotes around"},
		{"arms:\n- bare,name=x\n- rich,name=x", `p.yaml:3: name: "x" is already the name of the arm at p.yaml:2`},
		{"arms:\n- bare,name=control", "control: false"},
		{"arms:\n- bare,callback_listen=:9\n- rich,callback_listen=:9", "already listens there"},
		{"ladder: true\narms: bare", "at least two arms"},
		{"scenarios:\n- mode:\n  - push\n  - poling",
			`p.yaml:4: mode: "poling" is not a valid value; did you mean "polling"?`},
		{"scenarios: [{name: a}, {name: a}]", "already the name of the scenario"},
		{"scenarios: {rate: 0}", "write max"},
		{"scenarios: {rate: .nan}", "is not a rate"},
		{"scenarios: {rate: 1/0s}", "is not a rate"},
		{"scenarios: {rate: 1, duration: 900ms}", "less than one operation"},
		{"scenarios: {work: [1s, 10ms], jitter: 20ms}", "jitter: 20ms is more than the work, 10ms"},
		{"scenarios: {work: 1500us}", "not a multiple of 1ms"},
		{"scenarios:\n  payload: 1,5kB", "is not a size"},
		{"arms: rich,url=http://h,call=x\nscenarios: {mode: [blocking, push]}", "p.yaml:2: mode: no arm can do push"},
		{"arms: rich\nscenarios: {name: talk, script: [{call: search}]}",
			"p.yaml:2: scenarios: no arm can do the scenario talk (rich: step search: "},
	} {
		text, want := c[0], c[1]
		wantRefusal(t, text, Overrides{}, want)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	chain, indented, counts := "a0: &a0 x\n", "", "1"
	for i := 1; i < 200; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
		chain += fmt.Sprintf("a%d: &a%d [*a%d]\n", i, i, i-1)
		indented += strings.Repeat(" ", i) + "a:\n"
		counts += fmt.Sprint(",", i+1)
	}
	for text, want := range map[string]string{
		strings.Repeat("#", maxSize+1):      "limit of 1 MiB",
		bomb:                                "aliases expanded",
		chain:                               "limit of 64 levels",
		indented:                            "limit of 64 levels",
		strings.Repeat("[", 1000):           "limit of 64 levels",
		strings.Repeat("- ", 1000):          "limit of 64 levels",
		strings.Repeat("a:\n", 30_001):      "limit of 30000 entries",
		strings.Repeat("k", 2000) + ": [1]": "limit of 1024 bytes",
		"scenarios: {payload: 17MiB}":       "limit of 16 MiB",
		"scenarios: {payload: 99EiB}":       "limit of 16 MiB",
		"scenarios: {concurrency: 100001}":  "limit of 100,000",
		"scenarios: {rate: max, payload: 16MiB, concurrency: 100000}":    "limit of this machine's memory",
		"scenarios: {rate: 1e7, duration: 24h}":                          "limit of this machine's memory",
		fmt.Sprintf("scenarios: {rate: [%s], payload: [%[1]s]}", counts): "120,000 cells, over the limit of 10,000",
	} {
		wantRefusal(t, text, Overrides{}, want)
	}
}

func TestPathsStartAtThePlansFolder(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "", "ca.pem": "",
		"mine.yaml": "arms: ['rich,sdk=.', {protocol: rich, command: [./serve, '{{port}}'], ca: ca.pem}]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, _, err := Load(toys, filepath.Join(dir, "mine.yaml"), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if own := p.Arms[2]; p.Name != "mine" || p.Arms[0].SDK != dir || own.Dir != dir ||
		own.CAFile != filepath.Join(dir, "ca.pem") || own.TLS != TLSOn {
		t.Errorf("got %+v", p)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("arms: [&a {protocol: rich, url: 'http://u:p@h?k=v', input: {a: [1, ~]}}, {<<: *a, " +
		"name: b}]\nscenarios: {mode: [polling], work: 1 s}")
	f.Add("? a\n: !!str b\nc: |\n  d\n---\n- &x\n- !t\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parse(toys, "p.yaml", []byte(text), Overrides{}, smallMachine)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.yaml") {
				t.Errorf("no place in %q", err)
			}
			return
		}
		if len(d.Conditions) == 0 || d.Estimate(toys) <= 0 {
			t.Errorf("a plan with nothing to do: %+v", d.Plan)
		}
	})
}

func TestNumbersWithMarksAreNotMisread(t *testing.T) {
	for _, c := range [][2]string{
		{"1,024", "a comma separates"}, {"11,1,000", "a comma separates"},
		{"1.5", "not a whole number of bytes"}, {"1.000", "not a whole number of bytes"},
	} {
		wantRefusal(t, "", Overrides{Payload: []string{c[0]}}, c[1])
	}
	wantRefusal(t, "scenarios: {concurrency: [1,024]}", Overrides{}, "a comma separates")
	for typed, warned := range map[string]bool{"1,500": true, "1,5kB": true, "50,200": false, "11,1KiB": false} {
		warnings := read(t, "", Overrides{Payload: []string{typed}}).warnings(toys)
		if (len(warnings) == 1) != warned {
			t.Errorf("%s: %q", typed, warnings)
		}
	}
}

func TestMemoryCountsEveryCopyOfAPayload(t *testing.T) {
	const large = "control: off\nscenarios: {payload: 16MiB, rate: 10, concurrency: %s}"
	if _, err := parse(toys, "p.yaml", fmt.Appendf(nil, large, "8"), Overrides{}, smallMachine); err == nil {
		t.Error("16 calls of 16 MiB, which take over 7 GiB, were let into 4 GiB")
	}
	if got := read(t, "control: off\nscenarios: {payload: 16MiB, rate: 10}",
		Overrides{}).Conditions[0]; got.Concurrency != 4 {
		t.Errorf("the default concurrency is %d, and 4 fit", got.Concurrency)
	}
}

func TestARunningServerGetsNewTextsEachRun(t *testing.T) {
	const running = "arms: [bare, 'rich,url=http://h']"
	first, second := read(t, running, Overrides{}), read(t, running, Overrides{})
	if first.Seed == second.Seed || !first.FreshSeed {
		t.Errorf("two runs have the seeds %d and %d", first.Seed, second.Seed)
	}
	if set := read(t, running, Overrides{Seed: "1"}); set.Seed != 1 || set.FreshSeed {
		t.Errorf("--seed 1 gives %d", set.Seed)
	}
}

func TestPrecision(t *testing.T) {
	for typed, want := range map[string]time.Duration{"5us": 5000, "5 µs": 5000, "2%": 20_000, "±0.5 %": 5000} {
		p := read(t, "", Overrides{Precision: typed})
		if got := p.Precision.Of(time.Millisecond); got != want || p.MaxTime != DefaultMaxTime {
			t.Errorf("%s of 1ms is %v, within %v", typed, got, p.MaxTime)
		}
	}
	for _, typed := range []string{"2", "0.02", "0%", "-1us", "200%"} {
		wantRefusal(t, "", Overrides{Precision: typed}, "--precision: ")
	}
}
