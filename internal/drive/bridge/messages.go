package bridge

import (
	"encoding/json"
	"time"

	"wirecost/arms"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// config is the first message to a client's process.
type config struct {
	Protocol string       `json:"protocol"`
	Options  arms.Options `json:"options"`
	// URL and GRPCTarget lead to relays. They are empty for a server on pipes.
	URL        string            `json:"url"`
	GRPCTarget string            `json:"grpc_target"`
	Headers    map[string]string `json:"headers"`
	TLS        *host.Credentials `json:"tls"`
	Push       bool              `json:"push"`

	// The rest is for a Go client, and as in arms.Config.
	SDK         string          `json:"sdk,omitempty"`
	HTTP2       bool            `json:"http2,omitempty"`
	Call        string          `json:"call,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	WholeResult bool            `json:"whole_result,omitempty"`
}

// request has an ID and one other field.
type request struct {
	ID        int64      `json:"id"`
	Connect   *setup     `json:"connect,omitempty"`
	Operation *operation `json:"operation,omitempty"`
	Counts    bool       `json:"counts,omitempty"`
	Close     bool       `json:"close,omitempty"`
}

type setup struct {
	Timeout    time.Duration `json:"timeout_ns"`
	WebhookURL string        `json:"webhook_url"`
}

type operation struct {
	Mode    arms.Mode     `json:"mode"`
	Job     workloads.Job `json:"job"`
	Poll    time.Duration `json:"poll_ns"`
	Timeout time.Duration `json:"timeout_ns"`
	Reuse   bool          `json:"reuse"`
}

// reply has its request's ID, and either a Failure or the fields that answer that request.
type reply struct {
	ID      int64    `json:"id"`
	Failure *failure `json:"failure"`

	Revision string               `json:"revision"`
	Lacks    map[arms.Mode]string `json:"lacks"`

	// Start is on the client's own clock. FirstEvent and Done count from it.
	Start      time.Duration `json:"start_ns"`
	FirstEvent time.Duration `json:"first_event_ns"`
	Done       time.Duration `json:"done_ns"`
	Result     string        `json:"result"`
	// Whole, Shown and InFirstReply are as in pace.Outcome. Only a Go client tells them.
	Whole        string      `json:"whole,omitempty"`
	Shown        *arms.Shown `json:"shown,omitempty"`
	InFirstReply bool        `json:"in_first_reply,omitempty"`

	// Counts and CPU are totals since the process started.
	Counts measure.Counts `json:"counts"`
	CPU    time.Duration  `json:"cpu_ns"`
}

type failure struct {
	Kind    arms.Kind `json:"kind"`
	Status  int       `json:"status"`
	Message string    `json:"message"`
}
