package arms

import (
	"encoding/json"
	"testing"

	"wirecost/workloads"
)

func TestWithChoosesTheToolAndItsArguments(t *testing.T) {
	const job = `{"text":"hi"}`
	own, other := Config{Call: "echo", Input: json.RawMessage(`{"own":1}`)}, json.RawMessage(`{"step":1}`)
	for _, test := range []struct {
		arm             Config
		call            Call
		tool, arguments string
		whole           bool
	}{
		{Config{}, Call{}, "", job, false},
		{Config{}, Call{Target: "work"}, "", job, false},
		{Config{}, Call{Target: "work", Input: other}, "", string(other), true},
		{Config{}, Call{Target: "search"}, "search", "{}", true},
		{own, Call{}, "echo", string(own.Input), false},
		{own, Call{Target: "echo"}, "echo", string(own.Input), false},
		{own, Call{Target: "work"}, "", job, false},
		{own, Call{Target: "search", Input: other}, "search", string(other), true},
	} {
		test.call.Action = ActionCall
		got := test.arm.With(&test.call)
		arguments := string(got.Arguments(workloads.Job{Text: "hi"}))
		if got.Call != test.tool || arguments != test.arguments || got.WholeResult != test.whole {
			t.Errorf("%+v: got %q with %s, whole %t", test, got.Call, arguments, got.WholeResult)
		}
	}
}

func TestDefinitionIsWhatAModelIsGiven(t *testing.T) {
	for sent, want := range map[string]string{
		`{"name":"a"}`: `{"name":"a"}`,
		`{"inputSchema": {"z": 1.0, "a": "\\u0041"}, "title": "T", "description": "\u003cé\u00e9\/\"\n", "name": "a",
			"outputSchema": {}}`: `{"name":"a","description":"<éé/\"\n","inputSchema":{"z":1.0,"a":"\\u0041"}}`,
	} {
		if got := (Tool{JSON: json.RawMessage(sent)}).Definition(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
