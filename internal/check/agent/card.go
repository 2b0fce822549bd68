// Package agent is an A2A agent as the probes see it. It sends the messages of arms/a2a/message through a
// probe.Subject, which keeps each exchange as evidence. Where a load client makes the best of a reply, this package
// is strict about its form, and returns a refusal as a probe.Refusal for the probe to judge.
package agent

import (
	"encoding/json"
	"net/http"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

// Card is an agent card of either version, with the fields that only the probes read.
type Card struct {
	*message.Card `json:"-"`

	Name         string                     `json:"name"`
	Skills       []json.RawMessage          `json:"skills"`
	Declared     *struct{}                  `json:"capabilities"`
	Schemes      map[string]json.RawMessage `json:"securitySchemes"`
	Requirements []json.RawMessage          `json:"securityRequirements"`

	// Version 0.3 has these instead.
	Security   []json.RawMessage `json:"security"`
	Extended03 bool              `json:"supportsAuthenticatedExtendedCard"`
}

// FetchCard gets the card that the arm's address leads to.
func FetchCard(s *probe.Subject) (*Card, error) {
	reply, err := s.Do(probe.Request{Signed: true, Request: arms.Request{
		Method: http.MethodGet, URL: message.CardURL(s.Server.URL), Headers: message.VersionHeaders(message.V10),
	}})
	if refusal, _ := probe.HTTPRefusal(err); refusal != nil {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	var card Card
	if len(reply.Messages) != 1 || json.Unmarshal(reply.Messages[0], &card) != nil {
		return nil, probe.Unreadable("not an agent card")
	}
	card.Card, err = message.ReadCard(reply.Messages[0])
	if err != nil || card.Name == "" || card.Declared == nil || card.Skills == nil {
		return nil, probe.Unreadable("a card needs a name, capabilities, skills and an interface")
	}
	return &card, nil
}
