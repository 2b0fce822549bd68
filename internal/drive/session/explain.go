package session

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"wirecost/arms"
	"wirecost/internal/drive/wire"
	"wirecost/internal/server"
)

// Error is an error from a session, in words for the user and without secrets.
type Error struct {
	// Scrub removes the session's secrets from other text, such as its transcript.
	Scrub func(string) string

	cause error
	text  string
}

func (e *Error) Error() string { return e.text }
func (e *Error) Unwrap() error { return e.cause }

// Explain turns an error from the setup or a first call into an *Error, with the
// remedy and with the server's last output.
func (s *Session) Explain(err error) error {
	text := arms.ScrubError(err, s.Scrub)
	failure := wire.Classify(err)
	if failure.Kind == arms.Unreachable {
		text = "cannot reach the server: " + text
	}
	if remedy := s.remedy(failure); remedy != "" {
		text = remedy + ": " + text
	}
	shown := errors.New(text)
	if s.Server.Process != nil {
		shown = cmp.Or(s.Server.Err(), server.WithOutput(shown, s.Server.Process.Output()))
	}
	return &Error{Scrub: s.Scrub, cause: errors.Join(err, shown), text: s.Scrub(shown.Error())}
}

// remedy says what a failure's evidence points to and what to do about it, or
// returns "" if the evidence says no more than the failure's kind does.
func (s *Session) remedy(failure *arms.Failure) string {
	switch status := failure.Status; {
	case status/100 == 3 && failure.Location != "":
		return redirectRemedy(failure)
	case failure.RetryAfter != "":
		return "the server limits its rate or is busy (lower the rate; the setup waits only as long as timeout)"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return s.refusalRemedy(failure)
	case status == http.StatusMethodNotAllowed && failure.Allow != "":
		return "this address takes other methods (check the path and the transport)"
	case failure.Kind == arms.Connection && strings.HasSuffix(failure.Message, wire.IdleTimeoutHint):
		return "the server closes connections while they rest (lengthen its idle timeout)"
	case failure.Kind == arms.TLS:
		return "TLS failed (ca names the authority to trust, and cert and key the client's certificate)"
	case failure.Kind == arms.Unreachable && hasProxy(s.Server.URL):
		return "the connection is direct, and not through the proxy that HTTP_PROXY or HTTPS_PROXY names"
	}
	return ""
}

var (
	loginPage = regexp.MustCompile(`(?i)log-?in|sign[-_]?in|authori[sz]e|oauth|sso\b`)
	hostWord  = regexp.MustCompile(`(?i)\b(invalid|forbidden|bad)\W+(host|origin)\b|\b(host|origin) (header|not)`)
)

func redirectRemedy(failure *arms.Failure) string {
	if loginPage.MatchString(failure.Location) {
		return "the server redirects to a login page (check headers or token)"
	}
	return "only the setup follows redirects, and only within the same origin (give the final address)"
}

func (s *Session) refusalRemedy(failure *arms.Failure) string {
	challenge, body := strings.ToLower(failure.Challenge), strings.ToLower(failure.Reply)
	const refuses = "the server refuses the credentials (%s)"
	switch {
	case strings.Contains(challenge, "insufficient_scope"):
		return fmt.Sprintf(refuses, "the token lacks a scope")
	case s.Signer != nil && s.Signer.Err() != nil:
		return fmt.Sprintf(refuses, "the token could not be renewed: "+s.Scrub(s.Signer.Err().Error()))
	case s.Signer != nil && failure.Status == http.StatusUnauthorized:
		return fmt.Sprintf(refuses, "it does not take the token that its sign-in gave")
	case strings.Contains(challenge, "resource_metadata") && !s.authorized:
		return fmt.Sprintf(refuses, "it wants an OAuth access token; set auth: oauth to sign in, or token")
	case strings.Contains(challenge, "invalid_token") && s.authorized:
		return fmt.Sprintf(refuses, "the token is wrong or has expired")
	case strings.HasPrefix(challenge, "basic"):
		return fmt.Sprintf(refuses, "it wants a user and password, which go in url")
	case challenge != "" || failure.Status == http.StatusUnauthorized:
	case hostWord.MatchString(body):
		return "the server refuses the Host or Origin header (set it in headers, or allow it in the server)"
	case strings.Contains(body, "user-agent") || strings.Contains(body, "user agent"):
		return "the server wants another User-Agent (set it in headers)"
	case body == "":
		return fmt.Sprintf(refuses, "check headers or token; some firewalls also want a User-Agent in headers")
	case strings.Contains(body, "<html"):
		return "a proxy or firewall seems to refuse the request (set a User-Agent or credentials in headers)"
	}
	return fmt.Sprintf(refuses, "check headers or token")
}

// hasProxy reports whether other programs would reach the address through a proxy.
func hasProxy(address *url.URL) bool {
	if address == nil {
		return false
	}
	proxy, _ := httpproxy.FromEnvironment().ProxyFunc()(address)
	return proxy != nil
}
