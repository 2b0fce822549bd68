package pod

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"wirecost/internal/plan"
)

// StepsFile holds the scripts and mixes with their secrets and the content of their inputs files, if the plan has any.
const StepsFile = "steps.gob.gz"

// packedSteps holds the steps by scenario, and apart from them each file of inputs once.
type packedSteps struct {
	Steps  map[string][]plan.Step
	Inputs map[string][]json.RawMessage
}

// PackSteps returns the content of StepsFile, or nil. JSON would not do, since it rewrites each input's bytes.
func PackSteps(p *plan.Plan) ([]byte, error) {
	all := packedSteps{map[string][]plan.Step{}, map[string][]json.RawMessage{}}
	for _, condition := range p.Conditions {
		if condition.Traffic == nil {
			continue
		}
		steps := slices.Clone(condition.Traffic.Steps)
		for i, step := range steps {
			all.Inputs[step.InputsFile], steps[i].Inputs = step.Inputs, nil
		}
		all.Steps[condition.Scenario] = steps
	}
	if len(all.Steps) == 0 {
		return nil, nil
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(gob.NewEncoder(compressor).Encode(all), compressor.Close())
	return packed.Bytes(), err
}

// ReadSteps returns the conditions with the steps in a StepsFile. Without that file, they stay as they are.
func ReadSteps(file string, conditions []plan.Condition) ([]plan.Condition, error) {
	packed, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return conditions, nil
	} else if err != nil {
		return nil, err
	}
	content, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var all packedSteps
	if err := gob.NewDecoder(content).Decode(&all); err != nil {
		return nil, err
	}
	whole := slices.Clone(conditions)
	for i, condition := range whole {
		if steps := all.Steps[condition.Scenario]; steps != nil {
			for j := range steps {
				steps[j].Inputs = all.Inputs[steps[j].InputsFile]
			}
			whole[i].Traffic = &plan.Traffic{Script: condition.Traffic.Script, Steps: steps}
		}
	}
	return whole, nil
}
