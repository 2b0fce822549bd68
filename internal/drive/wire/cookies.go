package wire

import (
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"wirecost/arms"
)

const (
	// shortestSecret leaves values such as "a" or "true" alone, which turn up in any text.
	shortestSecret = 8
	// maxSecrets bounds each generation of secrets, for a server that sets a new cookie in every reply.
	maxSecrets = 1 << 15
)

// learned is what a server has told a link. The side link shares it.
type learned struct {
	// jar is nil until the first cookie, which spares other servers the lookup.
	jar     atomic.Pointer[cookiejar.Jar]
	detours atomic.Pointer[Detours]

	mu                    sync.Mutex
	secrets, olderSecrets map[string]bool
}

// learnFrom keeps the cookies of a reply, and notes which of its headers are secrets.
func (l *Link) learnFrom(target *url.URL, header http.Header) {
	if l.config.Foreign {
		for name, values := range header {
			if strings.Contains(name, "Session") {
				l.learned.addSecret(values[0])
			}
		}
	}
	for _, line := range header["Set-Cookie"] {
		l.setCookie(target, line)
	}
}

func (l *Link) setCookie(target *url.URL, line string) {
	cookie, err := http.ParseSetCookie(line)
	if err != nil {
		return
	}
	l.learned.addSecret(cookie.Value)
	if unescaped, err := url.PathUnescape(cookie.Value); err == nil { // the form that a server's code sees
		l.learned.addSecret(unescaped)
	}
	if !l.config.KeepCookies {
		return
	}
	if l.learned.jar.Load() == nil {
		jar, _ := cookiejar.New(nil) // it has no error to return
		l.learned.jar.CompareAndSwap(nil, jar)
	}
	l.learned.jar.Load().SetCookies(target, []*http.Cookie{cookie})
}

// withCookies adds the server's cookies for target to any that the arm sets itself.
// Where both have a name, the server's is the newer one.
func (l *Link) withCookies(headers []arms.Header, target *url.URL) []arms.Header {
	jar := l.learned.jar.Load()
	if jar == nil {
		return headers
	}
	var pairs []string
	names := map[string]bool{}
	for _, cookie := range jar.Cookies(target) {
		pairs, names[cookie.Name] = append(pairs, cookie.String()), true
	}
	if pairs == nil {
		return headers
	}
	var merged []arms.Header
	for _, header := range headers {
		if !strings.EqualFold(header.Name, "Cookie") {
			merged = append(merged, header)
			continue
		}
		for pair := range strings.SplitSeq(header.Value, ";") {
			pair = strings.TrimSpace(pair)
			if name, _, _ := strings.Cut(pair, "="); !names[name] {
				pairs = append(pairs, pair)
			}
		}
	}
	return append(merged, arms.Header{Name: "Cookie", Value: strings.Join(pairs, "; ")})
}

func (l *learned) addSecret(secret string) {
	if len(secret) < shortestSecret {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.secrets == nil || len(l.secrets) == maxSecrets {
		l.secrets, l.olderSecrets = map[string]bool{}, l.secrets
	}
	l.secrets[secret] = true
}

// Secrets returns the cookies and session ids that the server has handed out.
func (l *Link) Secrets() []string {
	l.learned.mu.Lock()
	defer l.learned.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(l.learned.secrets)), maps.Keys(l.learned.olderSecrets))
}
