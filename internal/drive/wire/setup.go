package wire

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/store/measure"
)

const (
	// maxTries bounds how often one request of the setup is sent.
	maxTries  = 8
	userAgent = "wirecost"
)

// Detours is what a link has had to change to get through to its server. A value
// is never modified, so it can be given to the links of later rounds.
type Detours struct {
	// moved maps a request's address to the path and query that it was redirected to.
	moved map[string]*url.URL
	// userAgent is set for a server that refuses requests without that header.
	userAgent bool
}

// Detours returns what the link has changed so far, or nil.
func (l *Link) Detours() *Detours { return l.learned.detours.Load() }

// Notes describes the detours to the user. It leaves out queries, which may hold secrets.
func (d *Detours) Notes() []string {
	if d == nil {
		return nil
	}
	var notes []string
	for _, from := range slices.Sorted(maps.Keys(d.moved)) {
		path, _, _ := strings.Cut(from, "?")
		notes = append(notes, path+" redirects to "+d.moved[from].Path+", so requests go straight there")
	}
	if d.userAgent {
		notes = append(notes, "the server refuses requests without a User-Agent header, so one is sent and counted")
	}
	return notes
}

func (l *Link) changeDetours(change func(*Detours)) {
	next := Detours{moved: map[string]*url.URL{}}
	if current := l.Detours(); current != nil {
		next.userAgent = current.userAgent
		maps.Copy(next.moved, current.moved)
	}
	change(&next)
	l.learned.detours.Store(&next)
}

// movedKey leaves out the arm's own host, whose port may differ in the next round.
func (l *Link) movedKey(target *url.URL) string {
	if target.Host == l.config.URL.Host {
		return target.RequestURI()
	}
	return target.Host + target.RequestURI()
}

// finalAddress returns where a request for target goes, after the redirects that the setup met.
func (l *Link) finalAddress(target *url.URL) *url.URL {
	if detours := l.Detours(); detours != nil {
		if moved := detours.moved[l.movedKey(target)]; moved != nil {
			return target.ResolveReference(moved)
		}
	}
	return target
}

// DuringSetup runs requests that are not measured. Those follow a redirect
// within the same origin, wait out Retry-After until their deadline, and try a
// User-Agent when they are refused. A measured request is never sent twice.
func (l *Link) DuringSetup(run func() error) error {
	l.inSetup.Store(true)
	defer l.inSetup.Store(false)
	return run()
}

// retries follows one request of the setup through its tries.
type retries struct {
	link     *Link
	ctx      context.Context
	deadline time.Time
	method   string
	target   *url.URL

	count int
	// before is the link's traffic before the latest try.
	before measure.Counts
	// triedAgent is set once a User-Agent has been added, and onTrial until its first reply.
	triedAgent, onTrial bool
}

// again reports whether to send the request again after a reply, and prepares for that.
// The traffic of a try that is repeated is counted apart, so that every round has the same setup.
func (r *retries) again(status int, header http.Header) bool {
	if r.onTrial && status == http.StatusForbidden {
		r.link.changeDetours(func(d *Detours) { d.userAgent = false })
	}
	r.onTrial = false
	if r.count++; r.count == maxTries || !r.prepare(status, header) {
		return false
	}
	r.link.meter.setAside(r.link.Counts().Minus(r.before))
	r.before = r.link.Counts()
	return true
}

func (r *retries) prepare(status int, header http.Header) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return r.follow(header.Get("Location"))
	case http.StatusFound, http.StatusSeeOther: // after a POST, these lead to a page such as a login form
		return r.method == http.MethodGet && r.follow(header.Get("Location"))
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		wait, ok := retryAfter(header.Get("Retry-After"))
		return ok && wait < time.Until(r.deadline) && clock.Pause(r.ctx, wait) == nil
	case http.StatusForbidden:
		// A firewall that wants a User-Agent answers with a page, and asks for no credentials.
		page := strings.HasPrefix(header.Get("Content-Type"), "text/html")
		firewall := r.link.config.Foreign && page && header.Get("WWW-Authenticate") == ""
		if !firewall || r.triedAgent || HasHeader(r.link.headersFor(r.target), "User-Agent") {
			return false
		}
		r.triedAgent, r.onTrial = true, true
		r.link.changeDetours(func(d *Detours) { d.userAgent = true })
		return true
	}
	return false
}

func (r *retries) follow(location string) bool {
	to, err := r.link.finalAddress(r.target).Parse(location)
	if err != nil || location == "" || to.Scheme != r.target.Scheme ||
		!strings.EqualFold(hostPort(to), hostPort(r.target)) {
		return false
	}
	moved := &url.URL{Path: "/" + strings.TrimPrefix(to.Path, "/"), RawPath: to.RawPath, RawQuery: to.RawQuery}
	r.link.changeDetours(func(d *Detours) { d.moved[r.link.movedKey(r.target)] = moved })
	return true
}

// retryAfter reads the header's seconds or date. Zero seconds are rounded up, so that the tries are spread out.
func retryAfter(value string) (wait time.Duration, ok bool) {
	const shortest = 250 * time.Millisecond
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, shortest), true
	}
	date, err := http.ParseTime(value)
	return max(time.Until(date), shortest), err == nil
}

// Step implements arms.Link.
func (l *Link) Step(step arms.Step, run func() error) error {
	if l.main != nil {
		return run()
	}
	before := l.Counts()
	err := run()
	l.Drain()
	counts := l.Counts().Minus(before)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, measure.SetupStep{Name: step.Name, Extra: step.Extra, Counts: counts})
	return err
}

// Setup returns the traffic so far as a setup, with its steps.
func (l *Link) Setup() measure.Setup {
	l.Drain()
	total := l.Counts()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, step := range l.steps {
		if step.Extra {
			total = total.Minus(step.Counts)
		}
	}
	return measure.Setup{Total: total, Steps: l.steps}
}
