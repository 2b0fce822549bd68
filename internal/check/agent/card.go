// Package agent is an A2A agent as the probes see it. It sends the messages of arms/a2a/message through a
// live.Subject, which keeps each exchange as evidence. Where a load client makes the best of a reply, this package
// is strict about its form, and returns a refusal as a probe.Refusal for the probe to judge.
package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// Card is an agent card of either version, with the fields that only the probes read. A pointer or a list is nil
// where the card lacks the field.
type Card struct {
	*message.Card `json:"-"`
	// Address is where it was found, before any redirect.
	Address *url.URL `json:"-"`

	Name        string    `json:"name"`
	Description *string   `json:"description"`
	Release     *string   `json:"version"`
	Declared    *struct{} `json:"capabilities"`
	InputModes  []string  `json:"defaultInputModes"`
	OutputModes []string  `json:"defaultOutputModes"`
	Skills      []struct {
		ID, Name, Description *string
		Tags                  []string
	} `json:"skills"`
	Schemes      map[string]json.RawMessage `json:"securitySchemes"`
	Requirements []json.RawMessage          `json:"securityRequirements"`

	// Version 0.3 has these instead.
	Security   []json.RawMessage `json:"security"`
	Extended03 bool              `json:"supportsAuthenticatedExtendedCard"`
}

// ErrElsewhere says that the card's address redirects to a host that the arm may not go to.
var ErrElsewhere = errors.New("a redirect to another host")

// FetchCard gets the card that the arm's address leads to.
func FetchCard(s *live.Subject) (*Card, error) {
	card := &Card{}
	var body []byte
	var err error
	card.Address, err = message.FindCard(s.Server.URL, func(address *url.URL) (err error) {
		if body, err = get(s, address); err == nil {
			card.Card, err = message.ReadCard(body)
		}
		return err
	})
	if refusal, _ := probe.HTTPRefusal(err); refusal != nil {
		return nil, refusal
	}
	if err == nil {
		err = json.Unmarshal(body, card)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, probe.Unreadable("the card's %s may not be a JSON %s", wrong.Field, wrong.Value)
	} else if probe.Is(err, arms.Malformed) {
		return nil, probe.Unreadable("not an agent card with an interface")
	} else if err != nil {
		return nil, err
	}
	return card, nil
}

// get follows the redirects that leave the arm's origin, which the link does not, and sends no credentials there.
func get(s *live.Subject, address *url.URL) (body []byte, err error) {
	const maxRedirects = 5
	request := live.Request{WithCredentials: true}
	request.Method, request.URL, request.Headers = http.MethodGet, address, message.Headers(message.V10, nil)
	for range maxRedirects {
		var reply live.Reply
		reply, err = s.Do(request)
		location := reply.Header.Get("Location")
		next, invalid := request.URL.Parse(location)
		if reply.Status/100 != 3 || location == "" || invalid != nil || !strings.HasPrefix(next.Scheme, "http") {
			return slices.Concat(reply.Messages...), err
		}
		if message.SameHost(next, s.Server.URL) {
			next = message.OnHostOf(s.Server.URL, next)
		} else if s.Arm.Options["follow"] != "yes" {
			return nil, fmt.Errorf("%w, %s", ErrElsewhere, next.Hostname())
		}
		next.User, request.URL, request.WithCredentials, request.WithoutCert = nil, next, false, true
	}
	return nil, err
}

// Missing lists the required fields that the card lacks.
func (c *Card) Missing() (fields []string) {
	need := func(name string, present bool) {
		if !present && !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	need("name", c.Name != "")
	need("description", c.Description != nil)
	need("version", c.Release != nil)
	need("capabilities", c.Declared != nil)
	need("defaultInputModes", c.InputModes != nil)
	need("defaultOutputModes", c.OutputModes != nil)
	need("skills", c.Skills != nil)
	for _, skill := range c.Skills {
		need("skills[].id", skill.ID != nil)
		need("skills[].name", skill.Name != nil)
		need("skills[].description", skill.Description != nil)
		need("skills[].tags", skill.Tags != nil)
	}
	for _, listed := range c.Supported {
		need("supportedInterfaces[].url", listed.URL != "")
		need("supportedInterfaces[].protocolBinding", listed.Binding != "")
		need("supportedInterfaces[].protocolVersion", listed.Version != "")
	}
	if len(c.Supported) == 0 {
		// The field came in 0.2.5, while cards were still at the old path.
		need("protocolVersion", c.Version != "" || strings.HasSuffix(c.Address.Path, message.OldCardPath))
		need("supportedInterfaces", c.Card.Interfaces()[0].Version != message.V10)
	}
	return fields
}
