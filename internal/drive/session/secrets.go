package session

import (
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/store/measure"
)

// longestExample is how many characters are stored of a failure or a result.
const longestExample = 400

// sessionInQuery matches a session id in an address, where the 2024-11-05 transport of MCP puts it.
var sessionInQuery = regexp.MustCompile(`(?i)[?&]session[_-]?id=([\w.~%-]{8,})`)

// Scrub removes secrets from a text: the arm's own, the tokens made for it, and
// the cookies and session ids that its server has handed out. All but the arm's
// own keep their length, so that a transcript's sizes add up.
func (s *Session) Scrub(text string) string {
	masked := []string{s.Server.Token}
	if s.Receiver != nil {
		masked = append(masked, s.Receiver.Token())
	}
	if s.Server.URL != nil && s.Server.URL.User != nil {
		masked = append(masked, basicCredential(s.Server))
	}
	if s.Link != nil {
		masked = append(masked, s.Link.Secrets()...)
	}
	for _, match := range sessionInQuery.FindAllStringSubmatch(text, -1) {
		masked = append(masked, match[1])
	}
	return mask(s.scrubber().Replace(mask(text, s.Signer.Secrets())), masked)
}

// mask puts as many stars as it has characters in place of each secret.
func mask(text string, secrets []string) string {
	// One secret may hold another, so the longest goes first.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" && strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret)))
		}
	}
	return text
}

// Evidence returns what is stored of a window's replies, without secrets: the
// start of one failure of each kind, and what else the replies showed.
func (s *Session) Evidence(record pace.TargetRecord) (examples map[string]string, replies measure.Replies) {
	examples, replies = map[string]string{}, record.Replies
	for kind, failure := range record.Failures {
		examples[string(kind)] = shorten(arms.ScrubError(failure, s.Scrub))
		if remedy := s.remedy(failure); remedy != "" {
			replies = replies.Plus(measure.Replies{Remedies: map[string]string{string(kind): remedy}})
		}
	}
	if replies.Unchecked != nil {
		replies.Unchecked = new(shorten(s.Scrub(*replies.Unchecked)))
	}
	return examples, replies
}

// shorten must come after scrubbing, or half a secret could stay.
func shorten(text string) string {
	count := 0
	for i := range text {
		if count++; count > longestExample {
			return strings.ToValidUTF8(text[:i], "?") + "…"
		}
	}
	return strings.ToValidUTF8(text, "?")
}
