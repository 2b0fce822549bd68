package conform

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/check/probe"
	"wirecost/internal/plan"
)

// Limits on what one webhook keeps.
const (
	maxPosts    = 1000
	maxPostSize = 1 << 20
)

// webhooks receives push notifications. Unlike a run's receiver, it keeps each
// post's credentials, and can refuse.
type webhooks struct {
	server *http.Server
	url    string
	hooks  sync.Map // the last segment of a path to its *webhook
}

type webhook struct {
	arms.Webhook
	status int

	mu    sync.Mutex
	posts []post
}

type post struct{ authorization, body string }

func listen(arm plan.Arm) (*webhooks, error) {
	listener, err := net.Listen("tcp", cmp.Or(arm.CallbackListen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address := strings.ReplaceAll(cmp.Or(arm.CallbackURL, "http://"+listener.Addr().String()), "{{port}}", port)
	w := &webhooks{url: strings.TrimSuffix(address, "/")}
	w.server = &http.Server{Handler: w, ReadTimeout: time.Minute}
	go func() { _ = w.server.Serve(listener) }() // ends with close
	return w, nil
}

func (w *webhooks) close() {
	if w != nil {
		_ = w.server.Close()
	}
}

// open returns a webhook that answers every post with status.
func (w *webhooks) open(status int) *webhook {
	name := rand.Text()
	hook := &webhook{Webhook: arms.Webhook{URL: w.url + "/" + name, Token: rand.Text()}, status: status}
	w.hooks.Store(name, hook)
	return hook
}

func (w *webhooks) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	found, known := w.hooks.Load(path.Base(request.URL.Path))
	body, err := io.ReadAll(io.LimitReader(request.Body, maxPostSize))
	if !known || err != nil {
		http.NotFound(reply, request)
		return
	}
	if request.Method != http.MethodPost {
		// Before it posts, an agent may test that the webhook wants that, with a token to repeat.
		reply.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(reply, request.URL.Query().Get("validationToken"))
		return
	}
	hook := found.(*webhook)
	hook.mu.Lock()
	defer hook.mu.Unlock()
	if len(hook.posts) < maxPosts {
		hook.posts = append(hook.posts, post{request.Header.Get("Authorization"), string(body)})
	}
	reply.WriteHeader(hook.status)
}

func (h *webhook) received() []post {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.posts)
}

func (h *webhook) evidence(p post) probe.Exchange {
	head := "POST to the webhook, from the server"
	if p.authorization != "" {
		head += "\nAuthorization: " + plan.Marker
	}
	return probe.Exchange{Request: head + "\n\n" + p.body, RequestBytes: int64(len(p.body)),
		Reply: fmt.Sprintf("HTTP %d", h.status)}
}
