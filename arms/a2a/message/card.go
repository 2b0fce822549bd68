// Package message holds the messages of A2A 1.0 and 0.3, as JSON-RPC, REST and gRPC write them. It sends nothing:
// the load clients and the conformance checks bring their own connections.
//
// A client starts from an agent's Card, which lists Interfaces. An Interface and the address where it is reached
// make an Endpoint. The Endpoint encodes a Request, which is the same for every version and binding, and decodes
// each reply as an Event. A TaskState puts the events of one task together into its state and its result.
package message

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"wirecost/arms"
)

// The versions and bindings, in a plan's words.
const (
	V10 = "1.0"
	V03 = "0.3"
	v02 = "0.2"

	JSONRPC = "jsonrpc"
	REST    = "rest"
	GRPC    = "grpc"
)

// CardPath is where a card belongs. OldCardPath is where it belonged before 0.3.
const (
	CardPath    = "/.well-known/agent-card.json"
	OldCardPath = "/.well-known/agent.json"
)

// Card holds the few fields that a client needs, from both versions. The rest is left unread, since SDKs disagree
// on it: securitySchemes above all.
type Card struct {
	Supported    []listing `json:"supportedInterfaces"`
	Capabilities struct {
		Streaming    bool `json:"streaming"`
		Push         bool `json:"pushNotifications"`
		ExtendedCard bool `json:"extendedAgentCard"`
		Extensions   []struct {
			URI      string `json:"uri"`
			Required bool   `json:"required"`
		} `json:"extensions"`
	} `json:"capabilities"`

	// Version 0.3 has these in place of Supported.
	URL        string    `json:"url"`
	Preferred  string    `json:"preferredTransport"`
	Version    string    `json:"protocolVersion"`
	Additional []listing `json:"additionalInterfaces"`
}

// listing is an interface as a card writes it.
type listing struct {
	URL       string `json:"url"`
	Binding   string `json:"protocolBinding"`
	Transport string `json:"transport"`
	Version   string `json:"protocolVersion"`
	Tenant    string `json:"tenant"`
}

// Interface is one way to reach an agent.
type Interface struct {
	URL, Binding, Version, Tenant string
	// Older is set where the card says 0.2, or names no version as the cards of 0.2 did. Version is then 0.3,
	// whose messages are the same.
	Older bool
	// Unlisted is set where the arm's version or binding has replaced the card's.
	Unlisted bool
}

// ReadCard reads a card that lists at least one interface.
func ReadCard(body []byte) (*Card, error) {
	var card Card
	if err := json.Unmarshal(body, &card); err != nil {
		return nil, arms.Fail(arms.Malformed, body, "not an agent card (%v)", err)
	}
	if len(card.Interfaces()) == 0 {
		return nil, arms.Fail(arms.Malformed, body, "not an agent card: it has neither supportedInterfaces nor a url")
	}
	return &card, nil
}

// Interfaces lists all that the card offers, once each, in its order and in a plan's words.
func (c *Card) Interfaces() []Interface {
	var all []Interface
	add := func(usualVersion string, listings ...listing) {
		for _, l := range listings {
			binding := strings.Replace(strings.ToLower(cmp.Or(l.Binding, l.Transport, JSONRPC)), "http+json", REST, 1)
			next := Interface{URL: l.URL, Binding: binding, Tenant: l.Tenant}
			if next.Version = majorMinor(cmp.Or(l.Version, c.Version, usualVersion)); next.Version == v02 {
				next.Version, next.Older = V03, true
			}
			if l.URL != "" && !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	add(V10, c.Supported...)
	add(v02, listing{URL: c.URL, Binding: c.Preferred})
	add(v02, c.Additional...)
	return all
}

func majorMinor(version string) string {
	numbers := strings.Split(strings.TrimPrefix(version, "v")+".0", ".")
	return numbers[0] + "." + numbers[1]
}

// Known reports whether this package speaks the interface's binding and version.
func (i Interface) Known() bool {
	return slices.Contains([]string{JSONRPC, REST, GRPC}, i.Binding) && (i.Version == V10 || i.Version == V03)
}

// Choices returns the interfaces that have the binding and the version that an arm sets, if it sets them. Cards are
// often out of date, so if there is none, the arm wins: its choice is tried at the address that fits it best.
func (c *Card) Choices(set arms.Options) []Interface {
	all := c.Interfaces()
	misfit := func(i Interface) (score int) {
		binding := cmp.Or(set["binding"], i.Binding)
		if binding != i.Binding {
			score += 2
		}
		if (binding == GRPC) != (i.Binding == GRPC) {
			score += 2
		}
		if cmp.Or(set["version"], i.Version) != i.Version {
			score++
		}
		return score
	}
	best := slices.MinFunc(all, func(a, b Interface) int { return misfit(a) - misfit(b) })
	if misfit(best) == 0 {
		return slices.DeleteFunc(all, func(i Interface) bool { return misfit(i) > 0 })
	}
	if best.Binding == GRPC && cmp.Or(set["binding"], GRPC) != GRPC {
		best.URL = "" // a gRPC address is of no use to the others, so they take the arm's
	}
	best.Binding, best.Version = cmp.Or(set["binding"], best.Binding), cmp.Or(set["version"], best.Version)
	best.Older, best.Unlisted = best.Older && best.Version == V03, true
	return []Interface{best}
}

// RequiredExtensions returns the extensions that a client must name, apart from any that no header can hold.
func (c *Card) RequiredExtensions() (uris []string) {
	for _, extension := range c.Capabilities.Extensions {
		if extension.Required && extension.URI != "" && httpguts.ValidHeaderFieldValue(extension.URI) {
			uris = append(uris, extension.URI)
		}
	}
	return uris
}

// IsV03JSON reports whether objects have a "kind" and states are in lower case, as in 0.3 over JSON-RPC.
// Every other interface carries a protobuf or its JSON form.
func (i Interface) IsV03JSON() bool { return i.Binding == JSONRPC && i.Version == V03 }
