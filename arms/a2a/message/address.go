package message

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
)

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

// FindCard calls fetch with each address where the card of base may be, until one has it, and returns that address.
// The first is the well-known path, unless base names a JSON file. The error is that of the first address.
func FindCard(base *url.URL, fetch func(*url.URL) error) (*url.URL, error) {
	if strings.HasSuffix(base.Path, ".json") {
		return base, fetch(base)
	}
	usual := Below(base, CardPath)
	err := fetch(usual)
	if !isAbsent(err) {
		return usual, err
	}
	others := []*url.URL{Below(base, OldCardPath)}
	if strings.Trim(base.Path, "/") != "" {
		others = append(others, base)
	}
	for _, other := range others {
		if fetch(other) == nil {
			return other, nil
		}
	}
	return usual, err
}

// isAbsent reports whether a server has answered, but not with a card. That includes a refusal, since a guard that
// lets only the old path through refuses the new one.
func isAbsent(err error) bool {
	failure := arms.FailureIn(err)
	return failure.Kind == arms.Malformed || failure.Status/100 == 4 && failure.Status != http.StatusTooManyRequests
}

// SameHost reports whether the host that a card names is the one at which the client reached it. The names of
// loopback are one host. An agent that listens on every address often names 0.0.0.0, which stands for any of them.
func SameHost(named, own *url.URL) bool {
	isLoopback := func(name string) bool {
		return slices.Contains([]string{"localhost", "localhost.", "127.0.0.1", "::1", "0.0.0.0", "::"}, name)
	}
	theirs, ours := strings.ToLower(named.Hostname()), strings.ToLower(own.Hostname())
	return theirs == ours || isLoopback(theirs) && isLoopback(ours) || net.ParseIP(theirs).IsUnspecified()
}

// OnHostOf returns an address with its own port and the host name of own.
func OnHostOf(own, address *url.URL) *url.URL {
	moved := *address
	moved.Host = net.JoinHostPort(own.Hostname(), Port(address))
	return &moved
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
