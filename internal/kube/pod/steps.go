package pod

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"

	"wirecost/internal/plan"
)

// StepsFile holds the scripts and mixes with their secrets and the content of their inputs files, if the plan has any.
const StepsFile = "steps.gob.gz"

// PackSteps returns the content of StepsFile, or nil. JSON would not do, since it rewrites each input's bytes.
func PackSteps(p *plan.Plan) ([]byte, error) {
	byScenario := map[string]*plan.Traffic{}
	for _, condition := range p.Conditions {
		if condition.Traffic != nil {
			byScenario[condition.Scenario] = condition.Traffic
		}
	}
	if len(byScenario) == 0 {
		return nil, nil
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(gob.NewEncoder(compressor).Encode(byScenario), compressor.Close())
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
	var byScenario map[string]*plan.Traffic
	if err := gob.NewDecoder(content).Decode(&byScenario); err != nil {
		return nil, err
	}
	whole := make([]plan.Condition, len(conditions))
	for i, condition := range conditions {
		condition.Traffic = byScenario[condition.Scenario]
		whole[i] = condition
	}
	return whole, nil
}
