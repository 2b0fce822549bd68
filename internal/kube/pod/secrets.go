package pod

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"slices"

	"wirecost/internal/plan"
)

// SecretsFile holds what a Spec's plan lacks, if anything: its secrets, its files of inputs, and the exact bytes of
// each input, which a ConfigMap has indented and escaped.
const SecretsFile = "secrets.json.gz"

// secrets holds the steps by scenario, and apart from them each file of inputs once.
type secrets struct {
	Arms    []plan.Arm
	Traffic map[string]*plan.Traffic
	Inputs  map[string][]json.RawMessage
	Largest map[string]plan.InputSize
}

// PackSecrets returns the content of SecretsFile.
func PackSecrets(p *plan.Plan) ([]byte, error) {
	all := secrets{p.Arms, map[string]*plan.Traffic{}, map[string][]json.RawMessage{}, map[string]plan.InputSize{}}
	for _, c := range p.Conditions {
		if all.Traffic[c.Scenario] = c.Traffic; c.Traffic != nil {
			for _, step := range c.Traffic.Steps {
				all.Inputs[step.InputsFile], all.Largest[step.InputsFile] = step.Inputs, step.Largest
			}
		}
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(compressor)
	encoder.SetEscapeHTML(false) // or an input would have other bytes
	err := errors.Join(encoder.Encode(all), compressor.Close())
	return packed.Bytes(), err
}

// WithSecrets returns a Spec's plan as it was before it was redacted.
func WithSecrets(p plan.Plan, packed []byte) (plan.Plan, error) {
	var all secrets
	content, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(content).Decode(&all)
	}
	p.Arms, p.Conditions = all.Arms, slices.Clone(p.Conditions)
	for i, c := range p.Conditions {
		traffic := all.Traffic[c.Scenario]
		if p.Conditions[i].Traffic = traffic; traffic != nil {
			for j, step := range traffic.Steps {
				traffic.Steps[j].Inputs = all.Inputs[step.InputsFile]
				traffic.Steps[j].Largest = all.Largest[step.InputsFile]
			}
		}
	}
	return p, err
}
