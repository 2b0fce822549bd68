package probe

import (
	"strings"
	"sync/atomic"
)

// MaxEvidence is about how many bytes are kept of a request or a reply.
const MaxEvidence = 2000

// Exchange is one request and its reply, as evidence. It holds no credential.
type Exchange struct {
	Interface string `json:"interface"`
	Request   string `json:"request"`
	Reply     string `json:"reply"`
	// RequestBytes and ReplyBytes count the bodies as they were sent.
	RequestBytes int64 `json:"request_body_bytes"`
	ReplyBytes   int64 `json:"response_body_bytes"`
	number       int64
}

// exchanges numbers the exchanges of all subjects in the order in which they are recorded.
var exchanges atomic.Int64

// Quote marks the lines of the request with > and those of the reply with <. It cuts each to about so many bytes.
func (e Exchange) Quote(longest int) string {
	var lines []string
	for _, side := range []struct{ mark, text string }{{"> ", e.Request}, {"< ", e.Reply}} {
		for line := range strings.SplitSeq(side.text, "\n") {
			lines = append(lines, side.mark+Excerpt(line, longest))
		}
	}
	return strings.Join(lines, "\n")
}

// Excerpt cuts the middle out of a long text, since a stream's last event matters as much as its first.
func Excerpt(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit/2] + " … " + text[len(text)-limit/2:]
	}
	return strings.ToValidUTF8(text, "")
}

// Add keeps an exchange as the finding's latest evidence.
func (f *Finding) Add(exchange Exchange) {
	exchange.Interface, exchange.number = f.Interface, exchanges.Add(1)
	f.Evidence = append(f.Evidence, exchange)
}
