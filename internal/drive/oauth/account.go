package oauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"wirecost/arms"
)

// soonest is the least time between two renewals.
const soonest = 250 * time.Millisecond

// account is one client's sign-in to one server.
type account struct {
	Client
	keyring    *Keyring
	token      atomic.Pointer[oauth2.Token]
	renewalErr atomic.Pointer[error]

	// mu is held through a sign-in or a renewal, and guards the rest.
	mu       sync.Mutex
	resource string
	web      *http.Client
	handler  auth.OAuthHandler
	// refusal is what the latest sign-in answered. It names the scopes and the metadata.
	refusal *arms.Failure
	// failed spares the other arms a sign-in that has gone wrong already.
	failed  error
	due     *time.Timer
	hurried time.Time
}

// claim ties the account to the first resource that refuses it, and reports whether that is this one.
func (a *account) claim(resource string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resource = cmp.Or(a.resource, resource)
	return a.resource == resource
}

// signIn replaces the token that was sent and refused. It returns false if that has been replaced already.
func (a *account) signIn(sent *oauth2.Token, refusal *arms.Failure, patience time.Duration) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.failed != nil || a.token.Load() != sent {
		return false, a.failed
	}
	if a.refusal = refusal; sent == nil {
		a.failed = a.begin(patience)
	} else if refusal.Status == http.StatusUnauthorized {
		a.failed = a.renew()
	} else {
		a.failed = a.authorize()
	}
	return true, a.failed
}

// begin chooses the flow, and signs in for the first time.
func (a *account) begin(patience time.Duration) (err error) {
	if a.web, err = a.newWebClient(patience); err != nil {
		return err
	}
	var known *oauthex.ClientCredentials
	if a.ID != "" {
		known = &oauthex.ClientCredentials{ClientID: a.ID}
	}
	var withSecret error
	if a.Secret != "" {
		a.keyring.conceal(base64.StdEncoding.EncodeToString(
			[]byte(url.QueryEscape(a.ID) + ":" + url.QueryEscape(a.Secret))))
		known.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: a.Secret}
		config := &extauth.ClientCredentialsHandlerConfig{Credentials: known, HTTPClient: a.web}
		if a.handler, err = extauth.NewClientCredentialsHandler(config); err != nil {
			return err
		}
		// Some servers give a secret to clients that must still go through a browser.
		withSecret = a.authorize()
		if refused, ok := errors.AsType[*oauth2.RetrieveError](withSecret); !ok ||
			refused.ErrorCode != "unsupported_grant_type" && refused.ErrorCode != "unauthorized_client" {
			return withSecret
		}
	}
	browser, err := findBrowser(a.keyring, patience)
	if err != nil {
		return cmp.Or(withSecret, err)
	}
	a.handler, err = auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: known, Client: a.web, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: browser.fetchCode,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "wirecost", RedirectURIs: []string{"http://" + browser.address + callbackPath},
				GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
			},
		},
	})
	if err != nil {
		return err
	}
	return a.authorize()
}

// newWebClient returns the client for discovery and tokens, whose traffic is in no figure.
func (a *account) newWebClient(patience time.Duration) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if a.CAFile != "" {
		own, readErr := os.ReadFile(a.CAFile)
		trusted, err := x509.SystemCertPool()
		if err = cmp.Or(readErr, err); err != nil {
			return nil, err
		}
		trusted.AppendCertsFromPEM(own)
		transport.TLSClientConfig = &tls.Config{RootCAs: trusted}
	}
	// The SDK keeps discovery out of private networks unless it is given a dialler.
	// A server that is in one, as on a cluster, has its metadata there too.
	resource, _ := url.Parse(a.resource) // it was made from a URL
	found, _ := net.DefaultResolver.LookupNetIP(a.keyring.ctx, "ip", resource.Hostname())
	if slices.ContainsFunc(found, netip.Addr.IsPrivate) {
		transport.DialContext = new(net.Dialer).DialContext
	}
	return &http.Client{Transport: transport, Timeout: patience}, nil
}

// authorize goes through the whole flow.
func (a *account) authorize() error {
	ctx := a.keyring.ctx
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.namedResource(ctx), nil)
	if err != nil {
		return err
	}
	header := http.Header{"Www-Authenticate": {a.refusal.Challenge}}
	refusal := &http.Response{StatusCode: a.refusal.Status, Header: header, Body: http.NoBody}
	if err := a.handler.Authorize(ctx, request, refusal); err != nil {
		if strings.Contains(err.Error(), "registration methods") || strings.Contains(err.Error(), "register client") {
			err = fmt.Errorf("%w; register a client with the server yourself, and set client_id", err)
		}
		return err
	}
	source, err := a.handler.TokenSource(ctx)
	if err != nil || source == nil {
		return cmp.Or(err, error(a.refusal))
	}
	return a.take(source)
}

// namedResource returns the resource as its metadata writes it. The SDK takes only the exact
// address, and many servers name their origin, or add or drop a last slash.
func (a *account) namedResource(ctx context.Context) string {
	challenges, _ := oauthex.ParseWWWAuthenticate([]string{a.refusal.Challenge}) // Authorize tells of this error
	address, _ := url.Parse(a.resource)
	bare, origin := strings.TrimSuffix(a.resource, "/"), address.Scheme+"://"+address.Host
	for _, challenge := range challenges {
		metadata := challenge.Params["resource_metadata"]
		for _, name := range []string{bare, bare + "/", origin, origin + "/"} {
			if _, err := oauthex.GetProtectedResourceMetadata(ctx, metadata, name, a.web); err == nil {
				return name
			}
		}
	}
	return a.resource
}

// take makes a source's token the current one, and sets the time of its renewal.
func (a *account) take(source oauth2.TokenSource) error {
	token, err := source.Token()
	if err != nil {
		return err
	}
	a.keyring.conceal(token.AccessToken, token.RefreshToken)
	if strings.ContainsAny(token.AccessToken, "\r\n") {
		return errors.New("the access token has a line break")
	}
	a.token.Store(token)
	a.renewalErr.Store(nil)
	a.renewAtHalfLife()
	return nil
}

func (a *account) renewAtHalfLife() {
	if a.due != nil {
		a.due.Stop()
	}
	if left := time.Until(a.token.Load().Expiry); left > 0 {
		a.due = time.AfterFunc(max(left/2, soonest), a.renewInBackground)
	}
}

// refreshable reports whether a new token can be had without a browser.
func (a *account) refreshable() bool {
	_, withSecret := a.handler.(*extauth.ClientCredentialsHandler)
	return withSecret || a.token.Load().RefreshToken != ""
}

// renew refreshes the token, or goes through the flow again if the server does not allow that.
func (a *account) renew() error {
	source, _ := a.handler.TokenSource(a.keyring.ctx) // neither handler has an error to return
	if source != nil && a.refreshable() {
		// The source would keep its token until the last seconds. Given an empty one, it fetches a new one.
		err := a.take(oauth2.ReuseTokenSource(&oauth2.Token{}, source))
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || refused.ErrorCode != "invalid_grant" {
			return err
		}
	}
	a.failed = a.authorize()
	return a.failed
}

func (a *account) renewInBackground() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.keyring.ctx.Err() != nil || a.failed != nil {
		return
	}
	if err := a.renew(); err != nil {
		a.renewalErr.Store(&err)
		a.renewAtHalfLife()
	}
}

// hurry renews at most once a second, however many requests are refused.
func (a *account) hurry() {
	if !a.mu.TryLock() {
		return
	}
	defer a.mu.Unlock()
	if a.token.Load() != nil && a.refreshable() && time.Since(a.hurried) > time.Second {
		a.hurried = time.Now()
		go a.renewInBackground()
	}
}
