package session_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

func TestAServerWithoutAPathIsFound(t *testing.T) {
	tools := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server {
		return sdk.NewServer(&sdk.Implementation{Name: "empty"}, nil)
	}, &sdk.StreamableHTTPOptions{Stateless: true})
	for _, c := range []struct{ arm, at, page, want string }{
		{`command=[x,"{{port}}"]`, "/", "", "/"},
		{`command=[x,"{{port}}"]`, "/mcp", "", "/mcp"},
		{`command=[x,"{{port}}"],client=sdk`, "/mcp", "", "/mcp"},
		{"image=x", "/mcp", "/{$}", "/mcp"},
		{"image=x", "/rpc", "", "tried / and /mcp"},
		{"image=x,path=/", "/mcp", "", "nothing at this path"},
	} {
		routes := http.NewServeMux()
		if routes.Handle(c.at, tools); c.page != "" {
			routes.HandleFunc(c.page, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome") })
		}
		web := httptest.NewServer(routes)
		defer web.Close()
		arm, err := plan.ParseArm(arms.Set{mcp.Protocol}, "mcp,"+c.arm)
		if err != nil {
			t.Fatal(err)
		}
		fresh := func() *server.Server {
			root, _ := url.Parse(web.URL + "/")
			return &server.Server{URL: root}
		}
		options := session.Options{Timeout: time.Minute, Setup: arms.SetupHandshake}
		first, err := session.Open(t.Context(), mcp.Protocol, arm, fresh(), options)
		if err != nil {
			if c.want == c.at || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: got %v", c, err)
			}
			continue
		}
		next, err := first.Another(t.Context(), fresh(), time.Minute, plan.Condition{})
		if err != nil || next.Server.URL.Path != c.want || first.Setup.Total.RoundTrips != 1 {
			t.Errorf("%+v: got %v after %+v, and then %v", c, first.Server.URL, first.Setup.Total, err)
		}
	}
}
