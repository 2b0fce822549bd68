// Package agent speaks A2A for the probes: every operation that they need, in
// both versions and all three bindings. Unlike a client that is out to get work
// done, it shows each reply as it came, refusals included.
package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

// WellKnown is where a card belongs.
const WellKnown = "/.well-known/agent-card.json"

// The versions and bindings, in a plan's words.
const (
	V10 = "1.0"
	V03 = "0.3"

	JSONRPC = "jsonrpc"
	REST    = "rest"
	GRPC    = "grpc"
)

// Card is an agent card of either version.
type Card struct {
	Name         string            `json:"name"`
	Skills       []json.RawMessage `json:"skills"`
	Capabilities *struct {
		Streaming bool `json:"streaming"`
		Push      bool `json:"pushNotifications"`
		Extended  bool `json:"extendedAgentCard"`
	} `json:"capabilities"`
	Supported    []listing                  `json:"supportedInterfaces"`
	Schemes      map[string]json.RawMessage `json:"securitySchemes"`
	Requirements []json.RawMessage          `json:"securityRequirements"`

	// Version 0.3 has these instead.
	URL        string            `json:"url"`
	Preferred  string            `json:"preferredTransport"`
	Version    string            `json:"protocolVersion"`
	Additional []listing         `json:"additionalInterfaces"`
	Security   []json.RawMessage `json:"security"`
	Extended03 bool              `json:"supportsAuthenticatedExtendedCard"`
}

type listing struct {
	URL       string `json:"url"`
	Binding   string `json:"protocolBinding"`
	Transport string `json:"transport"`
	Version   string `json:"protocolVersion"`
	Tenant    string `json:"tenant"`
}

// FetchCard gets the card that the arm's address leads to.
func FetchCard(s *probe.Subject) (*Card, error) {
	address := s.Server.URL
	if !strings.HasSuffix(address.Path, ".json") {
		address = below(address, WellKnown)
	}
	reply, err := s.Do(probe.Request{Signed: true, Request: arms.Request{
		Method: http.MethodGet, URL: address, Headers: []arms.Header{{Name: versionHeader, Value: V10}},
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
	if card.Name == "" || card.Capabilities == nil || card.Skills == nil || len(card.listings()) == 0 {
		return nil, probe.Unreadable("a card needs a name, capabilities, skills and an interface")
	}
	return &card, nil
}

func (c *Card) listings() []listing {
	var all []listing
	add := func(usualVersion string, listings ...listing) {
		for _, l := range listings {
			name := strings.ToLower(cmp.Or(l.Binding, l.Transport, JSONRPC))
			l.Binding, l.Transport = strings.Replace(name, "http+json", REST, 1), ""
			numbers := strings.Split(strings.TrimPrefix(cmp.Or(l.Version, c.Version, usualVersion), "v")+".0", ".")
			l.Version = numbers[0] + "." + numbers[1]
			if l.URL != "" && !slices.Contains(all, l) {
				all = append(all, l)
			}
		}
	}
	add(V10, c.Supported...)
	add(V03, listing{URL: c.URL, Binding: c.Preferred})
	add(V03, c.Additional...)
	return all
}

// below appends a path whose segments are escaped already.
func below(base *url.URL, path string) *url.URL {
	joined := *base
	joined.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + path
	joined.Path, _ = url.PathUnescape(joined.RawPath) // both halves were escaped
	return &joined
}
