package oauth_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain doubles as the browser: it follows a link to its end.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "browse" {
		page, err := http.Get(os.Args[2])
		if err != nil {
			os.Exit(1)
		}
		_ = page.Body.Close()
		return
	}
	os.Exit(m.Run())
}

// guarded is an MCP server with its own authorization server. Its tool repeats the caller's token.
type guarded struct {
	// life is how long a token lasts, and is not told if it is zero.
	life      time.Duration
	noRefresh bool
	// callScope is a scope that only a tool call needs.
	callScope string
	// handshake keeps the server to revision 2025-11-25.
	handshake bool
	// endpoint replaces the authorization endpoint, and resource the resource's path.
	endpoint, resource string

	url     string
	mu      sync.Mutex
	tokens  map[string]grant
	refresh string
	visits  int
}

type grant struct {
	scope string
	at    time.Time
}

func (g *guarded) counts() (visits, tokens int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.visits, len(g.tokens)
}

func (g *guarded) start(t *testing.T) *guarded {
	t.Setenv("BROWSER", os.Args[0]+" browse")
	options := &sdk.ServerOptions{}
	if g.handshake {
		options.SupportedProtocolVersions = []string{"2025-11-25"}
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "guarded"}, options)
	sdk.AddTool(server, &sdk.Tool{Name: "whoami"},
		func(_ context.Context, r *sdk.CallToolRequest, _ any) (*sdk.CallToolResult, any, error) {
			token := r.Extra.Header.Get("Authorization")
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: token}}}, nil, nil
		})
	tools := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true})
	g.tokens = map[string]grant{}
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.guard(w, r) {
			tools.ServeHTTP(w, r)
		}
	}))
	g.url = "http://" + web.Listener.Addr().String()
	web.Start()
	t.Cleanup(web.Close)
	return g
}

// guard reports whether it has answered the request itself.
func (g *guarded) guard(w http.ResponseWriter, r *http.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	reply := func(status int, body map[string]any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	switch r.URL.Path {
	case "/metadata":
		resource := g.url + "/mcp"
		if g.resource != "" {
			resource = g.url + g.resource
		}
		reply(200, map[string]any{"resource": resource, "authorization_servers": []string{g.url + "/as"}})
	case "/.well-known/oauth-authorization-server/as":
		endpoint := g.url + "/as/authorize"
		if g.endpoint != "" {
			endpoint = strings.Replace(g.endpoint, "ORIGIN", g.url, 1)
		}
		reply(200, map[string]any{
			"issuer": g.url + "/as", "authorization_endpoint": endpoint, "token_endpoint": g.url + "/as/token",
			"registration_endpoint": g.url + "/as/register", "code_challenge_methods_supported": []string{"S256"},
			"token_endpoint_auth_methods_supported": []string{"client_secret_post"},
		})
	case "/as/register":
		reply(201, map[string]any{"client_id": "registered", "token_endpoint_auth_method": "none"})
	case "/as/authorize":
		g.visits++
		back := url.Values{"state": {r.FormValue("state")}, "code": {"for " + r.FormValue("scope")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	case "/as/token":
		reply(g.issue(r))
	case "/mcp":
		held, ok := g.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		challenge := fmt.Sprintf(`Bearer resource_metadata="%s/metadata"`, g.url)
		switch {
		case !ok || held.at.IsZero() || g.life > 0 && time.Since(held.at) > g.life:
			w.Header().Set("WWW-Authenticate", challenge)
			reply(401, nil)
		case r.Header.Get("Mcp-Method") == "tools/call" && !strings.Contains(held.scope, g.callScope):
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope", scope="`+g.callScope+`"`)
			reply(403, nil)
		default:
			return false
		}
	default:
		http.NotFound(w, r)
	}
	return true
}

// issue takes each refresh token only once.
func (g *guarded) issue(r *http.Request) (int, map[string]any) {
	kind := r.FormValue("grant_type")
	switch {
	case kind == "client_credentials" && r.FormValue("client_secret") != "right-secret":
		return 401, map[string]any{"error": "invalid_client", "error_description": "not " + r.FormValue("client_secret")}
	case kind == "refresh_token" && r.FormValue("refresh_token") != g.refresh:
		return 400, map[string]any{"error": "invalid_grant"}
	}
	token := rand.Text()
	g.tokens[token] = grant{r.FormValue("code") + r.FormValue("scope"), time.Now()}
	body := map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": int(g.life.Seconds())}
	if kind != "client_credentials" && !g.noRefresh {
		g.refresh = rand.Text()
		body["refresh_token"] = g.refresh
	}
	return 200, body
}

func (g *guarded) revokeAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for token := range g.tokens {
		g.tokens[token] = grant{}
	}
}
