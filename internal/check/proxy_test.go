package check

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/server"
)

func TestMain(m *testing.M) {
	server.ActAsChild(registry.Protocols())
	os.Exit(m.Run())
}

const (
	token = "the-secret-of-the-test"
	// patient is never reached; brief is for a probe that must wait in vain.
	patient, brief = time.Minute, 3 * time.Second
)

// fault stands between the probes and a real server. Call is the request's path, headers and body.
type fault func(w http.ResponseWriter, r *http.Request, call string, next http.Handler)

// on applies a fault to the calls that match a pattern.
func on(pattern string, f fault) fault {
	matches := regexp.MustCompile("(?s)" + pattern).MatchString
	return func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		if matches(call) {
			f(w, r, call, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func editRequest(pattern, replacement string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		body = regexp.MustCompile(pattern).ReplaceAll(body, []byte(replacement))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		next.ServeHTTP(w, r)
	}
}

func editReply(pattern, replacement string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(regexp.MustCompile(pattern).ReplaceAll(reply.Body.Bytes(), []byte(replacement)))
	}
}

func setHeader(name, value string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		r.Header.Set(name, value)
		next.ServeHTTP(w, r)
	}
}

func answer(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ string, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func silence(_ http.ResponseWriter, r *http.Request, _ string, _ http.Handler) { <-r.Context().Done() }

func neverClose(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
	next.ServeHTTP(w, r)
	<-r.Context().Done()
}

// proxy starts built-in servers as processes, each behind a fault.
type proxy struct {
	t     *testing.T
	local server.Local
	fault fault
}

func newProxy(t *testing.T, f fault) *proxy {
	return &proxy{t, server.Local{Protocols: registry.Protocols(), Dir: t.TempDir(), Token: token}, f}
}

func (p *proxy) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	server, err := p.local.Start(ctx, arm)
	if err != nil || p.fault == nil {
		return server, err
	}
	next := httputil.NewSingleHostReverseProxy(server.URL.ResolveReference(&url.URL{Path: "/"}))
	next.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		call := bytes.NewBufferString(r.URL.Path + "\n")
		_ = r.Header.Write(call)
		p.fault(w, r, call.String()+string(body), next)
	}))
	p.t.Cleanup(front.Close)
	server.URL.Host = front.Listener.Addr().String()
	return server, nil
}

func parseArm(t *testing.T, spec string) plan.Arm {
	t.Helper()
	arm, err := plan.ParseArm(registry.Protocols(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return arm
}

// checkThrough checks an arm behind a fault, which may be nil.
func checkThrough(t *testing.T, spec string, f fault, settings live.Settings) *probe.Verdicts {
	t.Helper()
	arm := parseArm(t, spec)
	subject, err := live.Start(t.Context(), registry.Protocols().Find(arm.Protocol), arm, newProxy(t, f), settings)
	if err != nil {
		t.Fatal(err)
	}
	defer subject.Stop()
	result := &probe.Verdicts{}
	if err := probeArm(subject, result); err != nil {
		t.Fatal(err)
	}
	return result
}

// serve starts a server for a url arm.
func serve(t *testing.T, spec string, f fault) string {
	t.Helper()
	server, err := newProxy(t, f).Start(t.Context(), parseArm(t, spec))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL.String()
}

func want(t *testing.T, result *probe.Verdicts, id string, verdict probe.Verdict, words string) {
	t.Helper()
	found := result.Where(func(check probe.Check) bool { return check.ID == id })
	if len(found) != 1 {
		t.Fatalf("%d checks with the id %s", len(found), id)
	}
	if check := found[0]; check.Verdict != verdict || !regexp.MustCompile(words).MatchString(check.Explanation()) {
		t.Errorf("%s: %s: %s\nwant %s: %s\n%s", id, check.Verdict, check.Explanation(), verdict, words,
			check.Transcript())
	}
}

// asMethod turns one MCP method into another, in the body and in its header.
func asMethod(from, to string) fault {
	return func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		r.Header.Set("Mcp-Method", to)
		editRequest(from, to)(w, r, call, next)
	}
}

// outliveClient hides from the server that its client has left.
func outliveClient(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	next.ServeHTTP(w, r.WithContext(ctx))
}

// laterWorking lets a task be completed once, and working from then on.
func laterWorking() fault {
	var seen atomic.Bool
	return on(`"GetTask"`, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		body := reply.Body.String()
		if strings.Contains(body, "STATE_COMPLETED") && seen.Swap(true) {
			body = strings.ReplaceAll(body, "STATE_COMPLETED", "STATE_WORKING")
		}
		_, _ = io.WriteString(w, body)
	})
}
