package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLargeInputsCountInTheMemoryCheck(t *testing.T) {
	file := writeInputs(t, "{}\n{\"text\": \""+strings.Repeat("x", 1<<20)+"\"}\n")
	small := machine{cores: 2, memory: 200 << 20}
	load := func(more string) (*draft, error) {
		text := fmt.Sprintf("{arms: [bare], control: false, scenarios: [{%s mix: [{inputs: %q}]}]}", more, file)
		return parse(toys, "test.yaml", []byte(text), Overrides{}, small)
	}
	if d, err := load(""); err != nil || d.Conditions[0].Concurrency != 6 {
		t.Errorf("six calls fit: got %+v, %v", d, err)
	}
	if _, err := load("concurrency: 7,"); err == nil || !strings.Contains(err.Error(), "smaller inputs") {
		t.Errorf("seven do not: got %v", err)
	}
}

func TestAFileOfInputsIsReadOnce(t *testing.T) {
	step := fmt.Sprintf("{inputs: %q}", writeInputs(t, "{}\n"))
	p := read(t, fmt.Sprintf("scenarios: [{script: [%s, %[1]s]}, {mix: [%[1]s]}]", step), Overrides{})
	stored := p.Redacted()
	if err := stored.Restore(); err != nil {
		t.Fatal(err)
	}
	for _, conditions := range [][]Condition{p.Conditions, stored.Conditions} {
		steps := slices.Concat(conditions[0].Traffic.Steps, conditions[1].Traffic.Steps)
		if first := &steps[0].Inputs[0]; first != &steps[1].Inputs[0] || first != &steps[2].Inputs[0] {
			t.Error("each step has a copy of its own")
		}
	}
}
