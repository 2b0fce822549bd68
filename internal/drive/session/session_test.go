package session_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/transcript"
	"wirecost/internal/plan"
	"wirecost/internal/report/wiretext"
	"wirecost/internal/server"
	"wirecost/workloads"
)

// greeting is a protocol whose setup is one GET, and whose result is the reply to a POST.
var greeting = &arms.Protocol{
	Name:  "greeting",
	Offer: func(arms.Config, arms.Use) arms.Offer { return arms.Offer{Contract: arms.ByProtocol} },
	Connect: func(op *arms.Op, link arms.Link, _ arms.Config) (arms.Client, error) {
		_, err := link.Do(op, &arms.Request{Method: http.MethodGet, KeepHeader: true}, nil)
		return client{link: link}, err
	},
}

type client struct {
	arms.Client
	link arms.Link
	hint string
}

func (c client) Info() arms.Info { return arms.Info{Hint: c.hint} }
func (client) Close() error      { return nil }

func (c client) Call(op *arms.Op) (update arms.Update, err error) {
	_, err = c.link.Do(op, &arms.Request{}, func(reply []byte) error {
		update = arms.Update{State: arms.Completed, Result: string(reply)}
		return nil
	})
	return update, err
}

func serve(t *testing.T, handler http.HandlerFunc) plan.Arm {
	running := httptest.NewServer(handler)
	t.Cleanup(running.Close)
	return plan.Arm{Protocol: greeting.Name, URL: running.URL}
}

func TestTheRemedyFollowsTheEvidence(t *testing.T) {
	for _, c := range []struct {
		status              int
		header, value, body string
		token, remedy       string
	}{
		{401, "WWW-Authenticate", `Bearer resource_metadata="/about"`, "", "", "OAuth access token"},
		{401, "WWW-Authenticate", `Bearer error="invalid_token"`, "", "private", "has expired"},
		{403, "WWW-Authenticate", `Bearer error="insufficient_scope"`, "", "private", "lacks a scope"},
		{401, "WWW-Authenticate", `Basic realm="x"`, "", "", "user and password"},
		{403, "Retry-After", "3600", "", "", "limits its rate"},
		{405, "Allow", "POST", "", "", "other methods"},
		{307, "Location", "http://127.0.0.1:1/mcp", "", "", "give the final address"},
		{307, "Location", "http://127.0.0.1:1/login", "", "", "login page"},
		{403, "", "", "Forbidden: invalid Host header", "", "Host or Origin"},
		{403, "", "", "A User-Agent is required", "", "another User-Agent"},
		{403, "", "", "<html>Blocked</html>", "", "firewall"},
		{403, "", "", "no", "", "check headers or token"},
	} {
		arm := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if c.header != "" {
				w.Header().Set(c.header, c.value)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		arm.Token = c.token
		_, err := armtest.Try(t, arms.Set{greeting}, arm)
		for _, want := range []string{c.remedy, c.header, c.value, c.body} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("no %q in: %v", want, err)
			}
		}
	}
}

func TestASecretInAReplyIsNeverStored(t *testing.T) {
	const token, cookie, id = "TOKTOK TOKTOK+TOKTOK/1", "COOKIE:COOKIE", "SESSIONSESSION"
	type answer struct {
		status int
		body   string
	}
	var next atomic.Pointer[answer]
	arm := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Set-Cookie", "login="+url.QueryEscape(cookie))
			w.Header().Set("Mcp-Session-Id", id)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer error="+token)
		w.Header().Set("Location", "http://user:PASSWORD@127.0.0.1:1/?code=CODE")
		w.WriteHeader(next.Load().status)
		_, _ = io.WriteString(w, next.Load().body)
	})
	arm.Token, arm.Call = token, "anything"
	rig := armtest.Start(t, arms.Set{greeting}, arm)
	all := token + " " + cookie + " " + id + " /messages?sessionId=QUERYQUERY"
	// The padding puts each secret across the places where a text is cut.
	for _, cut := range []int{len(all), 300, 400, 2048} {
		for padding := cut - len(all); padding < cut; padding += 6 {
			for _, status := range []int{200, 500} {
				next.Store(&answer{status, strings.Repeat(".", padding) + all})
				outcome := rig.Perform(rig.Op(workloads.Job{}), arms.Blocking, 0)
				var record pace.TargetRecord
				shown := ""
				if outcome.Failure != nil {
					record.Failures = map[arms.Kind]*arms.Failure{"any": outcome.Failure}
					shown = rig.Explain(fmt.Errorf("wrapped: %w", outcome.Failure)).Error()
				}
				record.Replies.Unchecked = &outcome.Result
				examples, replies := rig.Evidence(record)
				shown += examples["any"] + *replies.Unchecked
				leaks := func(part string) bool { return strings.Contains(shown, part) }
				if !leaks("/messages") && padding == 0 ||
					slices.ContainsFunc([]string{"TOK", "COO", "SES", "QUE", "PASS", "CODE"}, leaks) {
					t.Fatalf("status %d after %d bytes: %s", status, padding, strings.ReplaceAll(shown, "..", ""))
				}
			}
		}
	}
}

// launcher counts the servers that it is asked for.
type launcher struct{ starts int }

func (l *launcher) Start(context.Context, plan.Arm) (*server.Server, error) {
	l.starts++
	return &server.Server{}, nil
}

func TestAServerIsStartedAgainOnceAndItsHintIsRemembered(t *testing.T) {
	var hints []string
	mends := true
	protocol := &arms.Protocol{Connect: func(_ *arms.Op, _ arms.Link, config arms.Config) (arms.Client, error) {
		if hints = append(hints, config.Hint); config.Hint == "" || !mends {
			return nil, &arms.RestartError{Hint: "restarted", Err: errors.New("the server ended")}
		}
		return client{hint: "known"}, nil
	}}
	servers, options := &launcher{}, session.Options{Memory: &session.Memory{}}
	for range 2 {
		if _, err := session.Start(t.Context(), servers, protocol, plan.Arm{}, options); err != nil {
			t.Fatal(err)
		}
	}
	if servers.starts != 3 || !slices.Equal(hints, []string{"", "restarted", "known"}) {
		t.Errorf("%d starts with the hints %q", servers.starts, hints)
	}
	mends = false
	_, err := session.Start(t.Context(), servers, protocol, plan.Arm{}, options)
	if servers.starts != 5 || fmt.Sprint(err) != "the server ended" {
		t.Errorf("%d starts, %v", servers.starts, err)
	}
}

func TestARedirectThatTheTrialCallMeetsIsRememberedForLaterRounds(t *testing.T) {
	arm := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/" {
			http.Redirect(w, r, "/rpc", http.StatusPermanentRedirect)
		}
		fmt.Fprint(w, "at ", r.URL.Path)
	})
	arm.Expect = "at /rpc"
	options := session.Options{Timeout: time.Minute, Memory: &session.Memory{}}
	for round := range 2 {
		s, err := session.Start(t.Context(), &server.Local{}, greeting, arm, options)
		if err == nil && round == 0 {
			_, err = s.Trial(t.Context(), time.Minute)
		}
		if err != nil {
			t.Fatal(err)
		}
		op := &arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute)}
		if failure := s.Perform(op, arms.Blocking, 0).Failure; failure != nil || len(s.Notes()) != 1 {
			t.Errorf("round %d: %v, %q", round, failure, s.Notes())
		}
	}
}

func TestWireShowsTheExchangeUpToAFailedSetup(t *testing.T) {
	arm := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "login=private-cookie")
		http.Error(w, "not today", http.StatusTeapot)
	})
	arm.Token = "private-token"
	p := &plan.Plan{Arms: []plan.Arm{arm}, Conditions: []plan.Condition{{Mode: arms.Blocking}}, Timeout: time.Minute}
	operation, err := transcript.Record(t.Context(), arms.Set{greeting}, &server.Local{}, p)
	if err != nil || operation.SetupFailure == nil {
		t.Fatalf("%+v, %v", operation, err)
	}
	var out strings.Builder
	err = wiretext.Write(&out, operation)
	if text := out.String(); err != nil || !strings.Contains(text, "> GET / HTTP/1.1") ||
		!strings.Contains(text, "< not today") || strings.Contains(text, "private") ||
		strings.Contains(text, "One op") {
		t.Errorf("%v:\n%s", err, text)
	}
}

// replacer gives the answer lost, and records whether each attempt had failed.
type replacer struct {
	server.Local
	lost  bool
	asked []bool
}

func (r *replacer) Lost(_ context.Context, _ plan.Arm, failed bool) (bool, error) {
	r.asked = append(r.asked, failed)
	return r.lost, nil
}

func TestASetupIsRepeatedOnceIfItsServerWasLost(t *testing.T) {
	for name, c := range map[string]struct {
		refusals, attempts int32
		lost, ok           bool
	}{
		"no fault":                {attempts: 1, ok: true},
		"a lost server":           {refusals: 1, lost: true, attempts: 2, ok: true},
		"lost for another driver": {lost: true, attempts: 2, ok: true},
		"a server that refuses":   {refusals: 1, attempts: 1},
		"lost again":              {refusals: 9, lost: true, attempts: 2},
	} {
		var attempts atomic.Int32
		arm := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if attempts.Add(1) <= c.refusals {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		launcher := &replacer{lost: c.lost}
		s, err := session.Start(t.Context(), launcher, greeting, arm, session.Options{Timeout: time.Minute})
		if err == nil {
			s.Close()
		}
		if (err == nil) != c.ok || attempts.Load() != c.attempts ||
			!slices.Equal(launcher.asked, []bool{c.refusals > 0}) {
			t.Errorf("%s: %d attempts, asked %v, error %v", name, attempts.Load(), launcher.asked, err)
		}
	}
}
