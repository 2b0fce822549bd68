// Package oauth signs in to a server as MCP's authorization asks, with the flows of the official Go SDK.
//
// A Keyring holds the sign-ins of one command, in memory alone. Each session takes a Signer from it, and those
// for the same server share one account. Nothing happens until the server refuses a request of the setup:
// Signer.Try then signs in and makes the attempt again, so that no figure holds the sign-in. From then on a timer
// renews the token at half its life, and a measured request only reads the current one.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
)

// Client says who signs in, and where.
type Client struct {
	// Server names the server in a way that outlasts a change of its port.
	Server string
	// ID and Secret are those of a client that is registered already. Without an ID, a new one is registered.
	ID, Secret string
	// CAFile holds authorities to trust beside the system's.
	CAFile string
}

// Keyring holds the sign-ins of one command.
type Keyring struct {
	ctx  context.Context
	user *User

	mu       sync.Mutex
	accounts map[Client]*account
	secrets  []string
}

type keyringKey struct{}

// WithKeyring returns a context whose sessions share their sign-ins. Renewals end with it.
// The user is nil where nobody is at a terminal.
func WithKeyring(ctx context.Context, user *User) context.Context {
	return context.WithValue(ctx, keyringKey{}, newKeyring(ctx, user))
}

func newKeyring(ctx context.Context, user *User) *Keyring {
	return &Keyring{ctx: ctx, user: user, accounts: map[Client]*account{}}
}

// KeyringOf returns the context's keyring, or else a new one that nothing shares.
func KeyringOf(ctx context.Context) *Keyring {
	if keyring, ok := ctx.Value(keyringKey{}).(*Keyring); ok {
		return keyring
	}
	return newKeyring(ctx, nil)
}

func (k *Keyring) account(client Client) *account {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.accounts[client] == nil {
		k.accounts[client] = &account{Client: client, keyring: k}
	}
	return k.accounts[client]
}

func (k *Keyring) conceal(secrets ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.secrets = append(k.secrets, secrets...)
}

// Signer gives one session its token.
type Signer struct {
	account  atomic.Pointer[account]
	patience time.Duration
}

// Signer returns a signer that has sent nothing. Patience bounds each request of a sign-in and,
// where nobody is at a terminal, the wait for $BROWSER.
func (k *Keyring) Signer(client Client, patience time.Duration) *Signer {
	s := &Signer{patience: patience}
	s.account.Store(k.account(client))
	return s
}

// Token returns the current access token, or "" before the first sign-in. It never waits.
func (s *Signer) Token() string {
	if token := s.account.Load().token.Load(); token != nil {
		return token.AccessToken
	}
	return ""
}

// Rejected has the token renewed in the background, as for one that was revoked or came without its lifetime.
func (s *Signer) Rejected() { s.account.Load().hurry() }

// Err says why the latest renewal failed, if it did.
func (s *Signer) Err() error {
	if err := s.account.Load().renewalErr.Load(); err != nil {
		return *err
	}
	return nil
}

// Secrets returns every token so far. A nil Signer has none.
func (s *Signer) Secrets() []string {
	if s == nil {
		return nil
	}
	keyring := s.account.Load().keyring
	keyring.mu.Lock()
	defer keyring.mu.Unlock()
	return slices.Clone(keyring.secrets)
}

// Refusal returns the failure in an error if a sign-in might overcome it, and otherwise nil.
func Refusal(err error) *arms.Failure {
	failure, ok := errors.AsType[*arms.Failure](err)
	if ok && (failure.Status == http.StatusUnauthorized ||
		failure.Status == http.StatusForbidden && strings.Contains(failure.Challenge, "insufficient_scope")) {
		return failure
	}
	return nil
}

// maxSignIns ends the attempts at a server that asks for another scope each time.
const maxSignIns = 3

// Try makes an attempt at the server with this address. After a Refusal it signs in and makes
// the attempt again, unless the last sign-in has changed nothing. A nil Signer makes it once.
func (s *Signer) Try(address *url.URL, attempt func() error) error {
	if s == nil {
		return attempt()
	}
	// A user and a query may be secret, and the authorization server is told the resource.
	resource := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	var answered []string
	for range 2 * maxSignIns {
		a := s.account.Load()
		sent, err := a.token.Load(), attempt()
		refusal := Refusal(err)
		if refusal == nil || len(answered) == maxSignIns || slices.Contains(answered, refusal.Challenge) {
			return err
		}
		if !a.claim(resource) { // the token was for another process of this server, which this one does not trust
			own := a.Client
			own.Server = resource
			s.account.Store(a.keyring.account(own))
			continue
		}
		signedIn, err := a.signIn(sent, refusal, s.patience)
		if err != nil {
			return fmt.Errorf("cannot sign in: %w", err)
		}
		if signedIn {
			answered = append(answered, refusal.Challenge)
		}
	}
	return attempt()
}
