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
	"net"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
)

// The versions and bindings, in a plan's words.
const (
	V10 = "1.0"
	V03 = "0.3"

	JSONRPC = "jsonrpc"
	REST    = "rest"
	GRPC    = "grpc"
)

// CardPath is where a card belongs.
const CardPath = "/.well-known/agent-card.json"

// Card holds the few fields that a client needs, from both versions. The rest is left unread, since SDKs disagree
// on it: securitySchemes above all.
type Card struct {
	Supported    []listing `json:"supportedInterfaces"`
	Capabilities struct {
		Streaming    bool `json:"streaming"`
		Push         bool `json:"pushNotifications"`
		ExtendedCard bool `json:"extendedAgentCard"`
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
type Interface struct{ URL, Binding, Version, Tenant string }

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
			next := Interface{l.URL, binding, majorMinor(cmp.Or(l.Version, c.Version, usualVersion)), l.Tenant}
			if l.URL != "" && !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	add(V10, c.Supported...)
	add(V03, listing{URL: c.URL, Binding: c.Preferred})
	add(V03, c.Additional...)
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

// Matches reports whether the interface has the binding and the version that an arm sets, if it sets them.
func (i Interface) Matches(set arms.Options) bool {
	return cmp.Or(set["binding"], i.Binding) == i.Binding && cmp.Or(set["version"], i.Version) == i.Version
}

// IsV03JSON reports whether objects have a "kind" and states are in lower case, as in 0.3 over JSON-RPC.
// Every other interface carries a protobuf or its JSON form.
func (i Interface) IsV03JSON() bool { return i.Binding == JSONRPC && i.Version == V03 }

// Address reads the interface's URL relative to base. It returns nil unless that gives an http or https URL.
func (i Interface) Address(base *url.URL) *url.URL {
	listed := i.URL
	if i.Binding == GRPC && !strings.Contains(listed, "://") {
		listed = "//" + listed // a bare HOST:PORT
	}
	address, err := base.Parse(listed)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil
	}
	address.User, address.Fragment, address.Path = nil, "", cmp.Or(address.Path, "/")
	return address
}

// CardURL returns the address of the card below base, or base itself if it names a JSON file.
func CardURL(base *url.URL) *url.URL {
	if strings.HasSuffix(base.Path, ".json") {
		return base
	}
	return Below(base, CardPath)
}

// Below appends a path whose segments are escaped already.
func Below(base *url.URL, path string) *url.URL {
	joined := *base
	joined.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + path
	joined.Path, _ = url.PathUnescape(joined.RawPath) // both halves were escaped
	return &joined
}

// Port returns an address's port, or else its scheme's.
func Port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

// HostPort returns an address as HOST:PORT.
func HostPort(address *url.URL) string { return net.JoinHostPort(address.Hostname(), Port(address)) }
