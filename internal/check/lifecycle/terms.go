package lifecycle

import "wirecost/arms"

// Term is one thing that a client must know about a server before it can
// run a job there. It is what the probes themselves had to know.
type Term struct {
	Arm   string `json:"arm"`
	Topic string `json:"topic"`
	Value string `json:"value"`
	// Contract says whether the protocol fixes it, or each application chooses.
	Contract arms.Contract `json:"contract"`
}

// Topics are the terms of every protocol, in order.
var Topics = [...]string{"start call", "id field", "status call", "state values", "cancel"}

func newTerms(contract arms.Contract, values [len(Topics)]string) []Term {
	terms := make([]Term, len(Topics))
	for i, topic := range Topics {
		terms[i] = Term{Topic: topic, Value: values[i], Contract: contract}
	}
	return terms
}
