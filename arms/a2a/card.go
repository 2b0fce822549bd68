package a2a

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
)

// card holds the few fields that a client needs, from both versions. The rest
// is left unread, since SDKs disagree on it: securitySchemes above all.
type card struct {
	SupportedInterfaces []listing `json:"supportedInterfaces"`
	Capabilities        struct {
		Streaming         bool `json:"streaming"`
		PushNotifications bool `json:"pushNotifications"`
	} `json:"capabilities"`

	// Version 0.3 has these in place of SupportedInterfaces.
	URL                  string    `json:"url"`
	PreferredTransport   string    `json:"preferredTransport"`
	ProtocolVersion      string    `json:"protocolVersion"`
	AdditionalInterfaces []listing `json:"additionalInterfaces"`
}

// listing is one interface in a card.
type listing struct {
	URL       string `json:"url"`
	Binding   string `json:"protocolBinding"`
	Transport string `json:"transport"`
	Version   string `json:"protocolVersion"`
	Tenant    string `json:"tenant"`
}

var bindingOf = map[string]string{"JSONRPC": bindingJSONRPC, "HTTP+JSON": bindingREST, "GRPC": bindingGRPC}

func readCard(body []byte) (*card, error) {
	var read card
	if err := json.Unmarshal(body, &read); err != nil {
		return nil, arms.Fail(arms.Malformed, body, "not an agent card (%v)", err)
	}
	if len(read.interfaces()) == 0 {
		return nil, arms.Fail(arms.Malformed, body, "not an agent card: it has neither supportedInterfaces nor a url")
	}
	return &read, nil
}

// interfaces lists all that the card offers, in its order and in a plan's words.
func (c *card) interfaces() []listing {
	var all []listing
	add := func(listings []listing, usualVersion string) {
		for _, l := range listings {
			name := cmp.Or(l.Binding, l.Transport, "JSONRPC")
			l.Binding, l.Transport = cmp.Or(bindingOf[strings.ToUpper(name)], name), ""
			l.Version = majorMinor(cmp.Or(l.Version, c.ProtocolVersion, usualVersion))
			if l.URL != "" {
				all = append(all, l)
			}
		}
	}
	add(c.SupportedInterfaces, v10)
	add([]listing{{URL: c.URL, Binding: c.PreferredTransport}}, v03)
	add(c.AdditionalInterfaces, v03)
	return all
}

func majorMinor(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	return major + "." + cmp.Or(minor, "0")
}

// choose takes the newest version that the options allow, then the card's first binding.
func (c *card) choose(set arms.Options) (listing, error) {
	all := c.interfaces()
	for _, version := range []string{v10, v03} {
		for _, l := range all {
			known := l.Binding == bindingJSONRPC || l.Binding == bindingREST || l.Binding == bindingGRPC
			if known && l.Version == version && cmp.Or(set["version"], version) == version && cmp.Or(set["binding"], l.Binding) == l.Binding {
				return l, nil
			}
		}
	}
	var offered []string
	for _, l := range all {
		offered = append(offered, l.Binding+" "+l.Version)
	}
	slices.Sort(offered)
	return listing{}, fmt.Errorf("the card has no interface with binding %s and version %s; it offers %.200q",
		cmp.Or(set["binding"], "jsonrpc, rest or grpc"), cmp.Or(set["version"], "1.0 or 0.3"), slices.Compact(offered))
}

func (c *card) lacks() map[arms.Mode]string {
	lacks := map[arms.Mode]string{}
	if !c.Capabilities.Streaming {
		lacks[arms.Streaming] = "the card does not offer streaming"
	}
	if !c.Capabilities.PushNotifications {
		lacks[arms.Push] = "the card does not offer push notifications"
	}
	return lacks
}

// locate decides where the load goes. A card is the server's word, so unless
// the user says to follow it, it cannot send the load to another host.
func (l listing) locate(own *url.URL, follow bool) (target *url.URL, warning string, err error) {
	address := l.URL
	if l.Binding == bindingGRPC && !strings.Contains(address, "://") {
		address = "//" + address // a bare HOST:PORT
	}
	named, err := own.Parse(address)
	if err != nil || named.Hostname() == "" || (named.Scheme != "http" && named.Scheme != "https") {
		return nil, "", fmt.Errorf("the card's address %.200q is not an http or https URL", l.URL)
	}
	named.User, named.Fragment = nil, ""
	named.Path = cmp.Or(named.Path, "/")
	here := new(*named)
	here.Scheme, here.Host = own.Scheme, own.Host

	sameHost := strings.EqualFold(named.Hostname(), own.Hostname())
	switch {
	case sameHost && port(named) == port(own):
		return here, "", nil
	case sameHost && l.Binding == bindingGRPC: // gRPC mostly has a port of its own
		return named, "", nil
	case !follow:
		return here, fmt.Sprintf("The card names %.200q, but the load stays on %s. To go there, set follow: yes.", hostPort(named), own.Host), nil
	case sameHost:
		return named, fmt.Sprintf("The load follows the card to %.200q. To stay on %s, set follow: no.", hostPort(named), own.Host), nil
	}
	return named, fmt.Sprintf("The load follows the card to %.200q, without the arm's headers and token. To send them, make that host the arm's url.", hostPort(named)), nil
}

func hostPort(address *url.URL) string { return net.JoinHostPort(address.Hostname(), port(address)) }

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}
