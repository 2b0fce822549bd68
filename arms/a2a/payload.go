package a2a

import (
	"encoding/json"

	"wirecost/workloads"
)

const fileType = "application/octet-stream"

// payload is the content of a request's one part. Exactly one field is set.
type payload struct {
	text *string
	data json.RawMessage
	file []byte
}

func (a *agent) payload(job workloads.Job) payload {
	switch {
	case a.config.Input != nil:
		input := a.config.Arguments(job)
		var text string
		if opensWith(input, '"') && json.Unmarshal(input, &text) == nil {
			return payload{text: &text}
		}
		return payload{data: input}
	case a.config.Options["part"] == "data":
		return payload{data: a.config.Arguments(workloads.Job{Text: job.Text})}
	case a.config.Options["part"] == "file":
		return payload{file: []byte(job.Text)}
	}
	return payload{text: &job.Text}
}

// metadata holds a job's arguments other than its text.
type metadata struct {
	WorkMS int  `json:"work_ms,omitempty"`
	Steps  int  `json:"steps,omitempty"`
	Ask    bool `json:"ask,omitempty"`
}

func metadataOf(job workloads.Job) metadata {
	return metadata{WorkMS: job.WorkMS, Steps: job.Steps, Ask: job.Ask}
}
