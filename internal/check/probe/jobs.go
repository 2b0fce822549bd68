package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"wirecost/internal/plan"
	"wirecost/workloads"
)

// Job is a JSON object: the arguments of a tool or method. For A2A, its member
// "text" or "data" is the message's part, and the others are its metadata.
type Job = json.RawMessage

// Jobs are what the probes ask a server to do. Those that nobody supplied are empty.
type Jobs struct {
	// Ordinary ends soon, Long lasts until it is cancelled, and Question stops to ask for Answer.
	Ordinary, Long, Question Job
	Answer                   string
}

// Outcomes for a probe that lacks its job.
var (
	NoLongJob = Untested.Because("it needs a job that lasts").Advise("Supply one with --long-job.")
	ShortJob  = Untested.Because("the long job was over before it was needed").
			Advise("Supply a longer one with --long-job.")
	NoQuestion = Untested.Because("it needs a job that asks a question").
			Advise("Supply one with --question, and its --answer.")
)

// Greeting is the ordinary job, unless the arm has an input.
var Greeting = workloads.Job{Text: "hello-world"}

// ParseJob reads a JSON object, or plain text as the job's "text".
func ParseJob(text string) (Job, error) {
	switch {
	case text == "":
		return nil, nil
	case !strings.HasPrefix(strings.TrimSpace(text), "{"):
		return Encode(workloads.Job{Text: text}), nil
	case !json.Valid([]byte(text)):
		return nil, errors.New(`give plain text, or a JSON object such as {"text":"hello","work_ms":60000}`)
	}
	return Job(text), nil
}

// Encode returns the JSON of a value that is known to have one.
func Encode(value any) json.RawMessage {
	text, _ := json.Marshal(value) // only text, numbers and JSON that was checked before
	return text
}

// ForArm adds the ordinary job, and gives a built-in server the jobs that it is known to have.
func (j Jobs) ForArm(arm plan.Arm) Jobs {
	if arm.Server().BuiltIn() {
		j = Jobs{
			Long:     Encode(workloads.Job{Text: Greeting.Text, WorkMS: 600_000}),
			Question: Encode(workloads.Job{Text: Greeting.Text, Ask: true}),
		}
	}
	j.Ordinary, j.Answer = arm.Config().Arguments(Greeting), cmp.Or(j.Answer, "yes")
	return j
}
