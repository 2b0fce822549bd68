package plan

import (
	"slices"
	"testing"
)

func TestScopedNamesNeedNoQuotes(t *testing.T) {
	want := []string{"npx", "@scope/name@1.2", "a, @b/c", "@d/e"}
	const list = `[npx,@scope/name@1.2, "a, @b/c", @d/e]`
	for text, overrides := range map[string]Overrides{
		"rounds: 1": {Arms: []string{"rich,transport=stdio,call=@my/tool,command=" + list}},
		"arms:\n  - {protocol: rich, transport: stdio, call: @my/tool, command: " + list + "}": {},
		"arms:\n  - protocol: rich\n    transport: stdio\n    call: @my/tool\n    command:\n      - npx\n" +
			"      - @scope/name@1.2\n      - a, @b/c\n      - @d/e\n": {},
	} {
		p, _, err := Parse(toys, "p.yaml", []byte(text), overrides)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if arm := p.Arms[0]; !slices.Equal(arm.Command, want) || arm.Call != "@my/tool" {
			t.Errorf("%s: got the command %q and the call %q", text, arm.Command, arm.Call)
		}
	}
}
