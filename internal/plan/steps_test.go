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

const ownServer = "control: false\narms: [bare, 'rich,command=[serve, \"{{port}}\"]']\n"

func TestAScriptsStepsGetNamesAndSlots(t *testing.T) {
	p := read(t, ownServer+`scenarios:
- rate: 20
  script: [Start, connect, {call: search}, {pause: 2s}, {call: search, repeat: 3}, call, close]`, Overrides{})
	c := p.Conditions[0]
	want := []Step{
		{Name: "start", Action: arms.ActionStart, Repeat: 1},
		{Name: "connect", Action: arms.ActionConnect, Repeat: 1},
		{Name: "search", Action: arms.ActionCall, Target: "search", Repeat: 1},
		{Name: "pause", Action: arms.ActionPause, Pause: 2 * time.Second, Repeat: 1},
		{Name: "search-2", Action: arms.ActionCall, Target: "search", Repeat: 3},
		{Name: "call", Action: arms.ActionCall, Repeat: 1},
		{Name: "close", Action: arms.ActionClose, Repeat: 1},
	}
	if diff := cmp.Diff(want, c.Traffic.Steps); diff != "" {
		t.Error(diff)
	}
	if c.Concurrency < 40 {
		t.Errorf("20 passes a second with a pause of 2 s have %d slots", c.Concurrency)
	}
	if skip := p.Arms[0].Offer(toys, c).Skip; skip != "step search: the built-in server has only the tool work" {
		t.Errorf("the built-in arm: %q", skip)
	}
}

func TestMistakesInSteps(t *testing.T) {
	for _, c := range [][2]string{
		{"script: [conect]", `did you mean "connect"?`},
		{"script: [start, call]", "put connect after start"},
		{"script: [call, connect]", "connect comes first"},
		{"script: [call, close]", "close comes last, in a script that has connect"},
		{"script: [connect], sessions: 5", "leave out sessions"},
		{"script: [{pause: 1s}]", "only pauses"},
		{"script: [{call: a, pause: 1s}]", "a step does one thing"},
		{"script: [{call: a, weight: 2}]", "weight: is for a mix"},
		{"script: [{call: a, repeat: 10000}, call]", "limit of 10000 steps"},
		{"script: [{call: a, name: x}, {call: b, name: x}]", "already the name of the step"},
		{"script: [list]", "bare has no such request"},
		{"mix: [connect]", "a mix has call, read and prompt"},
		{"mix: [{call: a, weight: 0}]", "not a number above zero"},
		{"mix: [{call: a, input: {id: '{{uuid}}'}}]", "input: {{uuid}} is not filled in; only {{text}}, {{seq}}"},
		{"mix: [{call: a, inputs: nowhere.jsonl}]", "does not exist"},
		{"mix: [call], script: [call]", "not both"},
	} {
		wantRefusal(t, ownServer+"scenarios: {"+c[0]+"}", Overrides{}, c[1])
	}
}

func writeInputs(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "inputs.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInputsAsPeopleSaveThem(t *testing.T) {
	const tidy = `{"q":"é {{seq}}"}` + "\n" + `{"q":[1.50]}` + "\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tidy)
	for _, text := range []string{
		tidy, strings.TrimSpace(tidy), "\uFEFF" + tidy, utf16,
		strings.ReplaceAll(tidy, "\n", " \r\n\r\n"), strings.ReplaceAll(tidy, ":", " : "),
	} {
		inputs, _, err := readInputs(writeInputs(t, text))
		if got := fmt.Sprintf("%s", inputs); err != nil || got != `[{"q":"é {{seq}}"} {"q":[1.50]}]` {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
	for _, c := range [][2]string{
		{"[\n{}\n]", ":1: each line must be one whole JSON value"}, {"{}\n\n{q: 1}", ":3: each line must be one JSON"},
		{"\"caf\xe9\"", "not UTF-8"}, {`"{{name}}"`, "{{name}} is not filled in"}, {"\n", "is empty"},
		{strings.Repeat("1\n", maxInputs+1), "limit of 1,000,000"}, {"{}\r{}\r", "end in a carriage return alone"},
	} {
		if _, _, err := readInputs(writeInputs(t, c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.20q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestStepsAreStoredWithoutSecretsAndRestored(t *testing.T) {
	t.Setenv("HUSH", secret)
	inputs := writeInputs(t, "{}")
	p := read(t, ownServer+fmt.Sprintf(
		"scenarios: {mix: [{call: a, input: {k: '${HUSH}'}}, {call: b, inputs: %q}]}", inputs), Overrides{}).Plan
	back, text := stored(t, p.Redacted())
	if strings.Contains(text, "Zx9") || strings.Contains(p.Arms[1].Scrubber().Replace("no "+secret), "Zx9") {
		t.Errorf("the secret is stored, or stays in a reply: %s", text)
	}
	again := back
	if err := back.Restore(); err != nil || !cmp.Equal(back.Conditions, p.Conditions) {
		t.Errorf("restoring gives %v: %s", err, cmp.Diff(p.Conditions, back.Conditions))
	}
	if err := os.WriteFile(inputs, []byte("[]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := again.Restore(); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("with other inputs: %v", err)
	}
}

func TestSecretsInAFileOrAURIAreKeptOut(t *testing.T) {
	inputs := writeInputs(t, `{"api_key":"Zx9-in-a-file"}`)
	p := read(t, ownServer+fmt.Sprintf(
		"scenarios: {mix: [{call: a, inputs: %q}, {call: 'db://u:Zx9-in-a-uri@h/t'}]}", inputs), Overrides{}).Plan
	_, text := stored(t, p.Redacted())
	if text += p.Arms[1].Scrubber().Replace("Zx9-in-a-file u:Zx9-in-a-uri"); strings.Contains(text, "Zx9") {
		t.Error(text)
	}
}
