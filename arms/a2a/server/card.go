package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"google.golang.org/grpc/metadata"

	"wirecost/arms"
)

// authorityParam is the service parameter in which gRPC names the address that
// a client used. The HTTP routes put the request's Host there too.
const authorityParam = ":authority"

// cards describes the agent at the address that each client came by, which a
// server behind a relay or a Service cannot know in advance.
type cards struct{ host arms.Host }

func (c cards) base(authority string) (address *url.URL, usualPort string) {
	if c.host.TLS {
		return &url.URL{Scheme: "https", Host: authority}, "443"
	}
	return &url.URL{Scheme: "http", Host: authority}, "80"
}

func (c cards) flow(authority string) a2a.ClientCredentialsOAuthFlow {
	base, _ := c.base(authority)
	return a2a.ClientCredentialsOAuthFlow{TokenURL: base.String() + tokenPath,
		Scopes: map[string]string{"work": "Run jobs"}}
}

func (c cards) public(authority string) *a2a.AgentCard {
	base, usualPort := c.base(authority)
	if base.Port() == "" {
		authority = net.JoinHostPort(base.Hostname(), usualPort)
	}
	var interfaces []*a2a.AgentInterface
	for _, version := range []a2a.ProtocolVersion{a2a.Version, a2av0.Version} {
		add := func(address string, binding a2a.TransportProtocol) {
			interfaces = append(interfaces,
				&a2a.AgentInterface{URL: address, ProtocolBinding: binding, ProtocolVersion: version})
		}
		add(base.String()+"/", a2a.TransportProtocolJSONRPC)
		add(base.String(), a2a.TransportProtocolHTTPJSON)
		if c.host.Options["binding"] == "grpc" {
			add(authority, a2a.TransportProtocolGRPC)
		}
	}
	skills := []a2a.AgentSkill{{ID: "work", Name: "Work",
		Description: "Returns the text with its length.", Tags: []string{"benchmark"}}}
	for count, _ := strconv.Atoi(c.host.Options["skills"]); len(skills) < count; {
		name := fmt.Sprint("skill-", len(skills))
		skills = append(skills,
			a2a.AgentSkill{ID: name, Name: name, Description: "Is only listed.", Tags: []string{"benchmark"}})
	}
	return &a2a.AgentCard{
		Name:                "wirecost",
		Description:         "Does next to nothing, so that the protocol can be measured.",
		Version:             "1.0.0",
		SupportedInterfaces: interfaces,
		Capabilities:        a2a.AgentCapabilities{Streaming: true, PushNotifications: true, ExtendedAgentCard: true},
		DefaultInputModes:   []string{"text/plain", "application/json", "application/octet-stream"},
		DefaultOutputModes:  []string{"text/plain"},
		Skills:              skills,
		SecuritySchemes: a2a.NamedSecuritySchemes{
			"apiKey": a2a.APIKeySecurityScheme{Location: a2a.APIKeySecuritySchemeLocationHeader, Name: apiKeyHeader},
			"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"},
			"oauth2": a2a.OAuth2SecurityScheme{Flows: c.flow(base.Host)},
		},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"apiKey": {}}, {"bearer": {}}, {"oauth2": {"work"}}},
	}
}

// ExtendedCard adds a skill that the public card does not tell of.
func (c cards) ExtendedCard(ctx context.Context, _ *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	var authority string
	if call, ok := a2asrv.CallContextFrom(ctx); ok {
		if values, _ := call.ServiceParams().Get(authorityParam); len(values) > 0 {
			authority = values[0]
		}
	}
	card := c.public(authority)
	card.Skills = append(card.Skills,
		a2a.AgentSkill{ID: "ask", Name: "Ask", Description: "Asks a question half-way.", Tags: []string{"benchmark"}})
	// The SDK can put a flow into JSON only as a value, and into a protobuf only as a pointer.
	if _, overGRPC := metadata.FromIncomingContext(ctx); overGRPC && hardened(c.host) {
		card.SecuritySchemes["oauth2"] = a2a.OAuth2SecurityScheme{Flows: new(c.flow(authority))}
	}
	return card, nil
}

func (c cards) serve(w http.ResponseWriter, r *http.Request, version a2a.ProtocolVersion) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, err := encodeCard(r.Context(), c.public(r.Host), version)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	sum := sha256.Sum256(body)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "max-age=300")
	w.Header().Set("Vary", a2a.SvcParamVersion)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum[:8]))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// encodeCard gives a client that names no version the SDK's compatible form.
// The SDK's own 1.0 resolver is such a client, and cannot read that form's
// security schemes, so each scheme gets its 1.0 fields as well.
func encodeCard(ctx context.Context, card *a2a.AgentCard, version a2a.ProtocolVersion) ([]byte, error) {
	current, err := json.Marshal(card)
	producer, ok := a2av0.NewStaticAgentCardProducer(card).(a2asrv.AgentCardJSONProducer)
	if err != nil || !ok || version != a2av0.Version {
		return current, err
	}
	compatible, err := producer.CardJSON(ctx)
	if err != nil {
		return nil, err
	}
	var both map[string]json.RawMessage
	var older, newer struct {
		SecuritySchemes map[string]map[string]json.RawMessage `json:"securitySchemes"`
	}
	if err := errors.Join(json.Unmarshal(compatible, &both), json.Unmarshal(compatible, &older),
		json.Unmarshal(current, &newer)); err != nil {
		return nil, err
	}
	for name, scheme := range older.SecuritySchemes {
		maps.Copy(scheme, newer.SecuritySchemes[name])
	}
	if both["securitySchemes"], err = json.Marshal(older.SecuritySchemes); err != nil {
		return nil, err
	}
	return json.Marshal(both)
}
