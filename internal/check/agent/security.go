package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

// Caller is who a request claims to be. The zero value is the arm, with its own credentials.
type Caller struct {
	// Name is empty only for the arm.
	Name string
	// NoCertificate withholds the client certificate that the card asks for.
	NoCertificate bool

	header arms.Header
	query  url.Values
}

// scheme reads a security scheme in the forms of both versions: 0.3 has the
// fields at the top, and 1.0 inside a member that names the kind.
type scheme struct {
	Type     string `json:"type"`
	Name     string `json:"name"`
	In       string `json:"in"`
	Location string `json:"location"`
	Scheme   string `json:"scheme"`

	APIKey *scheme `json:"apiKeySecurityScheme"`
	HTTP   *scheme `json:"httpAuthSecurityScheme"`
	MTLS   *scheme `json:"mtlsSecurityScheme"`
}

const (
	wrongSecret = "not-a-valid-credential"
	// wrongBasic is "nobody:" and wrongSecret in base64.
	wrongBasic = "bm9ib2R5Om5vdC1hLXZhbGlkLWNyZWRlbnRpYWw="
	maxCallers = 8
)

var httpToken = regexp.MustCompile(`^[\w.-]+$`)

// Outsiders returns the callers that the card's schemes should keep out: one
// without a credential, and one with a wrong credential for each kind of scheme.
func (c *Card) Outsiders() []Caller {
	callers, byCertificate := []Caller{{Name: "no credential"}}, false
	for _, name := range slices.Sorted(maps.Keys(c.Schemes)) {
		var declared scheme
		_ = json.Unmarshal(c.Schemes[name], &declared) // what cannot be read is tried as a bearer token
		if declared.MTLS != nil || declared.Type == "mutualTLS" {
			byCertificate = true
			continue
		}
		caller := cmp.Or(declared.APIKey, declared.HTTP, &declared).outsider()
		known := slices.ContainsFunc(callers, func(other Caller) bool { return other.Name == caller.Name })
		if len(callers) < maxCallers && !known {
			callers = append(callers, caller)
		}
	}
	for i := range callers {
		callers[i].NoCertificate = byCertificate
	}
	return callers
}

func (s *scheme) outsider() Caller {
	place := strings.ToLower(cmp.Or(s.In, s.Location))
	switch {
	case place == "query":
		return Caller{Name: "a wrong API key in the query", query: url.Values{s.Name: {wrongSecret}}}
	case place == "cookie" && httpToken.MatchString(s.Name):
		return Caller{Name: "a wrong cookie", header: arms.Header{Name: "Cookie", Value: s.Name + "=" + wrongSecret}}
	case place == "header" && httpToken.MatchString(s.Name):
		return Caller{Name: "a wrong " + s.Name, header: arms.Header{Name: s.Name, Value: wrongSecret}}
	case strings.EqualFold(s.Scheme, "basic"):
		return Caller{Name: "a wrong password",
			header: arms.Header{Name: "Authorization", Value: "Basic " + wrongBasic}}
	}
	// OAuth2 and OpenID Connect also end in a bearer token.
	bearer := arms.Header{Name: "Authorization", Value: "Bearer " + wrongSecret}
	return Caller{Name: "a wrong bearer token", header: bearer}
}

// RequiresCredentials is false if the card has no requirement, or an empty one among them.
func (c *Card) RequiresCredentials() bool {
	requirements := slices.Concat(c.Requirements, c.Security)
	return len(requirements) > 0 && !slices.ContainsFunc(requirements, func(requirement json.RawMessage) bool {
		compact := strings.Join(strings.Fields(string(requirement)), "")
		return compact == "{}" || compact == `{"schemes":{}}`
	})
}

// Denies reports whether the error for an ordinary message refuses the caller's credentials.
func (c *Card) Denies(err error) bool {
	return probe.Denied(err) || HasOwnCode(err) && len(c.Schemes) > 0
}
