package traffic_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/server"
	"wirecost/internal/store"
)

var protocols = registry.Protocols()

const (
	loadingTime = 150 * time.Millisecond
	slowTime    = 30 * time.Millisecond
	slowSize    = 5000
)

// The test program also stands in for a user's commands.
func TestMain(m *testing.M) {
	server.ActAsChild(protocols)
	switch append(os.Args, "")[1] {
	case "stdio":
		appendLine("starts")
		time.Sleep(loadingTime)
		_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
	case "listen":
		appendLine("starts")
		time.Sleep(loadingTime)
		_ = http.ListenAndServe("127.0.0.1:"+os.Args[2], newHandler())
	case "leaky":
		_ = http.ListenAndServe("127.0.0.1:"+os.Args[3], leaky(os.Args[2]))
	case "reset":
		appendLine("resets")
	case "fail":
		fmt.Println("no database for", os.Args[2])
		os.Exit(7)
	default:
		m.Run()
	}
}

func appendLine(name string) {
	if file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, os.Getpid())
		_ = file.Close()
	}
}

// newServer has no work function. Its tools return their arguments.
func newServer() *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	for _, name := range []string{"quick", "slow"} {
		schema := json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}}}`)
		s.AddTool(&mcp.Tool{Name: name, InputSchema: schema},
			func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				text := string(call.Params.Arguments)
				if name == "slow" {
					time.Sleep(slowTime)
					text += strings.Repeat("x", slowSize)
				}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
			})
	}
	s.AddResource(&mcp.Resource{URI: "file:///notes", Name: "notes"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "file:///notes", Text: "hi"}}}, nil
		})
	return s
}

func newHandler() http.Handler {
	s := newServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil)
}

// entry is one request in a server's log. What is its tool, or else its method.
type entry struct{ path, session, what, id string }

type requestLog struct {
	url     string
	mu      sync.Mutex
	entries []entry
}

func startLogged(t *testing.T) *requestLog {
	log, handler := &requestLog{}, newHandler()
	logged := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var request struct {
			Method string
			Params struct {
				Name      string
				Arguments struct{ ID string }
			}
		}
		_ = json.Unmarshal(body, &request)
		if r.Method != http.MethodGet {
			log.mu.Lock()
			log.entries = append(log.entries, entry{r.URL.Path, r.Header.Get("Mcp-Session-Id"),
				cmp.Or(request.Params.Name, request.Method, r.Method), request.Params.Arguments.ID})
			log.mu.Unlock()
		}
		handler.ServeHTTP(w, r)
	}))
	logged.Config.Protocols = new(http.Protocols)
	logged.Config.Protocols.SetHTTP1(true)
	logged.Config.Protocols.SetUnencryptedHTTP2(true)
	logged.Start()
	t.Cleanup(logged.Close)
	log.url = logged.URL
	return log
}

// arm returns the start of an arm's mapping. The server tells arms apart by their paths.
func (l *requestLog) arm(name string) string {
	return fmt.Sprintf("{name: %s, protocol: mcp, version: 2025-11-25, url: '%s/%s'", name, l.url, name)
}

func (l *requestLog) where(keep func(entry) bool) []entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return analysis.Filter(l.entries, keep)
}

func isCall(e entry) bool { return e.what == "quick" || e.what == "slow" }

func column(entries []entry, field func(entry) string) (values []string) {
	for _, e := range entries {
		values = append(values, field(e))
	}
	return values
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

func newRunner() *drive.Runner {
	return &drive.Runner{Protocols: protocols, Launcher: &server.Local{Protocols: protocols}}
}

func try(t *testing.T, text string, values ...any) (*store.Run, error) {
	t.Helper()
	return measurePlan(t, parse(t, text, values...))
}

func parse(t *testing.T, text string, values ...any) *plan.Plan {
	t.Helper()
	text = "control: false\nmax_wait: 1m\n" + fmt.Sprintf(text, values...)
	p, _, err := plan.Parse(protocols, "test.yaml", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func measurePlan(t *testing.T, p *plan.Plan) (*store.Run, error) {
	t.Helper()
	folder, err := store.Create(t.TempDir(), drive.NewHeader(protocols, p, nil))
	if err != nil {
		t.Fatal(err)
	}
	return folder, newRunner().Measure(t.Context(), p, folder, drive.Method{})
}

// run wants every operation to succeed.
func run(t *testing.T, text string, values ...any) (*store.Run, *analysis.Summary) {
	t.Helper()
	folder, err := try(t, text, values...)
	if err != nil {
		t.Fatal(err)
	}
	summary := summarise(t, folder.Dir)
	if summary.Verdict() != nil {
		t.Fatal(summary.Warnings)
	}
	return folder, summary
}

func summarise(t *testing.T, dir string) *analysis.Summary {
	t.Helper()
	folder, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := analysis.Of(folder)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func resume(t *testing.T, folder *store.Run, rounds string) {
	t.Helper()
	p, err := drive.Resume(folder, nil, plan.Overrides{Rounds: rounds})
	if err == nil {
		err = cmp.Or(folder.SaveHeader(), newRunner().Measure(t.Context(), p, folder, drive.Method{}))
	}
	if err != nil {
		t.Fatal(err)
	}
}
