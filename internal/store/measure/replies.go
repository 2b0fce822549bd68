package measure

import (
	"cmp"
	"maps"
	"time"
)

// Replies is what a server's replies showed in one window, beyond their times
// and sizes. Its texts hold no secrets.
type Replies struct {
	// InFirstReply counts the right results that came before any poll, later event or callback.
	InFirstReply int `json:"in_first_reply,omitempty"`
	// PollInterval is the longest interval at which the server asked to be polled.
	PollInterval time.Duration `json:"poll_interval_ns,omitempty"`
	// Unchecked is the start of one result, if nothing checked the results.
	Unchecked *string `json:"unchecked,omitempty"`
	// Tokens is the estimated total of the right results. It is nil where they were not counted.
	Tokens *float64 `json:"tokens,omitempty"`
	// Media says that they were not because a result held a picture, a sound or another file.
	Media bool `json:"media,omitempty"`
	// Remedies says, for a kind of failure, what the evidence in its example points to.
	Remedies map[string]string `json:"remedies,omitempty"`
}

// Plus joins what two drivers saw in the same window.
func (r Replies) Plus(other Replies) Replies {
	remedies := map[string]string{}
	maps.Copy(remedies, r.Remedies)
	maps.Copy(remedies, other.Remedies)
	if len(remedies) == 0 {
		remedies = nil
	}
	tokens := cmp.Or(r.Tokens, other.Tokens)
	if r.Tokens != nil && other.Tokens != nil {
		tokens = new(*r.Tokens + *other.Tokens)
	}
	return Replies{
		Tokens:       tokens,
		Media:        r.Media || other.Media,
		InFirstReply: r.InFirstReply + other.InFirstReply,
		PollInterval: max(r.PollInterval, other.PollInterval),
		Unchecked:    cmp.Or(r.Unchecked, other.Unchecked),
		Remedies:     remedies,
	}
}

// SetTokens notes a count, unless it leaves out media: a part must not pass for the whole.
func (r *Replies) SetTokens(count float64, media bool) {
	if r.Media = media; !media {
		r.Tokens = &count
	}
}
