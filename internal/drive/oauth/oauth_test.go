package oauth_test

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/oauth"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/survey"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

var protocols = arms.Set{mcp.Protocol}

const withSecret = ",client_id=ci,client_secret=right-secret"

func parse(t *testing.T, spec string) plan.Arm {
	arm, err := plan.ParseArm(protocols, spec)
	if err != nil {
		t.Fatal(err)
	}
	return arm
}

// open connects as a run does, with a trial call.
func (g *guarded) open(ctx context.Context, arm plan.Arm, transcript *wire.Transcript) (*session.Session, error) {
	address, _ := url.Parse(g.url + "/")
	if arm.URL != "" {
		address, _ = url.Parse(arm.URL)
	}
	options := session.Options{Timeout: 30 * time.Second, Transcript: transcript}
	s, err := session.Open(ctx, mcp.Protocol, arm, &server.Server{URL: address}, options)
	if err == nil {
		_, err = s.Trial(ctx, options.Timeout)
	}
	return s, err
}

func (g *guarded) arm(t *testing.T, more string) plan.Arm {
	return parse(t, "mcp,auth=oauth,call=whoami,input={},url="+g.url+"/mcp"+more)
}

func (g *guarded) mustOpen(t *testing.T, more string) *session.Session {
	s, err := g.open(t.Context(), g.arm(t, more), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func call(t *testing.T, s *session.Session) *arms.Failure {
	return s.Perform(&arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute)}, arms.Blocking, 0).Failure
}

func TestOneSignInServesEverySession(t *testing.T) {
	g, ctx := new(guarded).start(t), oauth.WithKeyring(t.Context(), nil)
	var opening sync.WaitGroup
	for _, more := range []string{"", "", ",client=sdk"} {
		arm := g.arm(t, more)
		opening.Go(func() {
			first, err := g.open(ctx, arm, nil)
			if err != nil {
				t.Error(err)
				return
			}
			later, err := g.open(ctx, arm, nil)
			if err != nil || later.Setup.Total.RoundTrips != first.Setup.Total.RoundTrips {
				t.Errorf("the setup was %+v, and then %v", first.Setup.Total, err)
			}
			another, err := first.Another(ctx, first.Server, time.Minute, plan.Condition{})
			if err != nil || call(t, another) != nil {
				t.Errorf("a further session failed: %v", err)
			}
		})
	}
	opening.Wait()
	if visits, tokens := g.counts(); visits != 1 || tokens != 1 {
		t.Errorf("%d visits of the browser, and %d tokens", visits, tokens)
	}
}

func TestAShortLivedTokenCostsNoFailure(t *testing.T) {
	type flow struct {
		*guarded
		*session.Session
	}
	flows := map[string]flow{}
	for name, more := range map[string]string{"secret": withSecret, "refresh": "", "no refresh": ",client=sdk"} {
		g := (&guarded{life: 4 * time.Second, noRefresh: name == "no refresh"}).start(t)
		flows[name] = flow{g, g.mustOpen(t, more)}
	}
	for began := time.Now(); time.Since(began) < 5*time.Second; time.Sleep(50 * time.Millisecond) {
		for name, f := range flows {
			if failure := call(t, f.Session); failure != nil {
				t.Fatalf("%s, after %v: %v", name, time.Since(began), failure)
			}
		}
	}
	if visits, _ := flows["refresh"].counts(); visits != 1 {
		t.Errorf("%d visits of the browser despite a refresh token", visits)
	}
}

func TestARevokedTokenIsReplaced(t *testing.T) {
	for _, more := range []string{"", withSecret + ",client=sdk"} {
		g := (&guarded{handshake: true}).start(t)
		s := g.mustOpen(t, more)
		g.revokeAll()
		if failure := call(t, s); failure == nil || failure.Status != 401 {
			t.Fatalf("a measured call was sent again: %v", failure)
		}
		for deadline := time.Now().Add(30 * time.Second); call(t, s) != nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%q: the calls still fail", more)
			}
		}
	}
}

func TestTheTrialCallGetsAFurtherScope(t *testing.T) {
	for _, more := range []string{"", withSecret, ",client=sdk"} {
		g := (&guarded{callScope: "write", resource: "/"}).start(t)
		if failure := call(t, g.mustOpen(t, more)); failure != nil {
			t.Errorf("%q: %v", more, failure)
		}
	}
}

func TestEachProcessOfACommandGetsATokenThatItTrusts(t *testing.T) {
	ctx, arm := oauth.WithKeyring(t.Context(), nil), parse(t, `mcp,command=[x,"{{port}}"],call=whoami`+withSecret)
	for range 3 {
		if _, err := new(guarded).start(t).open(ctx, arm, nil); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	g, transcript := new(guarded).start(t), &wire.Transcript{}
	s, err := g.open(t.Context(), g.arm(t, ""), transcript)
	if err != nil {
		t.Fatal(err)
	}
	said := fmt.Sprint(transcript.Take())
	for token := range g.tokens {
		if !strings.Contains(said, token) || strings.Contains(s.Scrub(said), token) {
			t.Errorf("got %s", s.Scrub(said))
		}
	}
	wrong := g.arm(t, ",client_id=ci,client_secret=wrong-secret")
	_, err = g.open(t.Context(), wrong, nil)
	if shown := fmt.Sprint(err, wrong.Redacted()); !strings.Contains(shown, "invalid_client") ||
		strings.Contains(shown, "wrong-secret") {
		t.Errorf("got %s", shown)
	}
}

func TestNoWaitForABrowserThatCannotCome(t *testing.T) {
	g := new(guarded).start(t)
	for browser, want := range map[string]string{
		"": "no terminal", "no-such-browser": "no terminal", os.Args[0] + " -no-such-flag": "BROWSER failed",
	} {
		t.Setenv("BROWSER", browser)
		if _, err := g.open(t.Context(), g.arm(t, ""), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", browser, err)
		}
	}
}

func TestALinkFromTheServerStaysText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the browser is a shell script")
	}
	script := filepath.Join(t.TempDir(), "a browser")
	if err := os.WriteFile(script, []byte("#!/bin/sh\necho \"$# $1\" >\"$0.link\"; exit 1"), 0o700); err != nil {
		t.Fatal(err)
	}
	for endpoint, want := range map[string]string{
		"file://localhost/a": "", "ORIGIN/a;$(b)'?c=`d` e": "/a%3B%24%28b%29%27?c=%60d%60+e&",
	} {
		_ = os.Remove(script + ".link")
		g := (&guarded{endpoint: endpoint}).start(t)
		t.Setenv("BROWSER", script)
		_, err := g.open(t.Context(), g.arm(t, ""), nil)
		got, _ := os.ReadFile(script + ".link")
		if err == nil || want == "" && got != nil || want != "" && !strings.HasPrefix(string(got), "1 "+g.url+want) {
			t.Errorf("%s: the browser got %q; %v", endpoint, got, err)
		}
	}
}

func TestASurveyOffersToSignIn(t *testing.T) {
	for typed, wantVisits := range map[string]int{"no terminal": 0, "\n": 0, "Y\r\n": 1} {
		g, shown := new(guarded).start(t), &strings.Builder{}
		user := &oauth.User{In: bufio.NewReader(strings.NewReader(typed)), Out: shown}
		if typed == "no terminal" {
			user = nil
		}
		target := &survey.Target{
			Arm: parse(t, "mcp,url="+g.url+"/mcp"), Protocol: mcp.Protocol, Timeout: time.Minute,
			Starter: &server.Local{Protocols: protocols},
		}
		ctx := oauth.WithKeyring(t.Context(), user)
		err := target.Pass(ctx).Err
		if wantVisits > 0 && err == nil {
			err = target.Pass(ctx).Err
		}
		if visits, _ := g.counts(); visits != wantVisits || (err == nil) != (visits > 0) ||
			err != nil && !strings.Contains(err.Error(), "at a terminal") {
			t.Errorf("%q: %d visits, %v; the user saw %q", typed, visits, err, shown)
		}
	}
}
