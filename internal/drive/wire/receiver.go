package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"wirecost/arms"
)

// ReceiverConfig says where callbacks are received.
type ReceiverConfig struct {
	// Listen is HOST:PORT; the default is a free port on loopback.
	Listen string
	// URL is what servers are told, with {{port}} filled in; the default is the listening address.
	URL string
	TLS *tls.Config
}

// Receiver takes the callbacks of one arm and counts them with its link.
type Receiver struct {
	link                *Link
	address, url, token string
	// answering is held for reading by each callback until its answer is counted.
	answering sync.RWMutex

	mu      sync.Mutex
	serial  int
	inboxes map[string]*Inbox
}

// NewReceiver starts listening, until the link closes.
func (l *Link) NewReceiver(config ReceiverConfig) (*Receiver, error) {
	listener, address, err := l.listenForCallbacks(cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for callbacks: %w", err)
	}
	receiver := &Receiver{
		link:    l,
		address: address,
		url:     config.url(address),
		token:   rand.Text(),
		inboxes: map[string]*Inbox{},
	}
	server := &http.Server{Handler: receiver, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(callbackListener{listener, l, config.TLS}) }()
	context.AfterFunc(l.ctx, func() { _ = server.Close() })
	return receiver, nil
}

// listenForCallbacks returns the listener and the address that leads to it.
func (l *Link) listenForCallbacks(listen string) (net.Listener, string, error) {
	behindRelay := listen
	if l.config.RTT > 0 {
		behindRelay = "127.0.0.1:0"
	}
	listener, err := net.Listen("tcp", behindRelay)
	if err != nil {
		return nil, "", err
	}
	address := listener.Addr().String()
	if l.config.RTT > 0 {
		if address, err = l.startDelayRelay(listen, address); err != nil {
			return nil, "", errors.Join(err, listener.Close())
		}
	}
	return listener, address, nil
}

type callbackListener struct {
	net.Listener
	link *Link
	tls  *tls.Config
}

func (l callbackListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		l.link.noteLimit(err)
		return nil, err
	}
	conn = l.link.track(conn, func() {})
	if l.tls != nil {
		conn = tls.Server(conn, l.tls)
	}
	return l.link.tapConn(conn, true), nil
}

// Address is the HOST:PORT on which callbacks come in.
func (r *Receiver) Address() string { return r.address }

// SetURL changes what servers are told, for a receiver behind a relay. Call it before Open.
func (r *Receiver) SetURL(url string) { r.url = url }

// Token is what a callback must carry.
func (r *Receiver) Token() string { return r.token }

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.link.meter.callbacks.Add(1)
	callback, status := r.read(request)

	r.answering.RLock()
	defer r.answering.RUnlock()
	r.mu.Lock()
	inbox := r.inboxes[path.Base(request.URL.Path)]
	r.mu.Unlock()
	// Without an inbox, the callback is about a job that has finished, which is no fault.
	if inbox != nil {
		inbox.put(callback)
	}
	if r.link.closeEach.Load() {
		w.Header().Set("Connection", "close")
	}
	if status != http.StatusNoContent {
		w.Header().Set("Content-Length", "0")
	}
	w.WriteHeader(status)
	_ = http.NewResponseController(w).Flush() // a sender that has left needs no answer
}

func (r *Receiver) read(request *http.Request) (Callback, int) {
	if !r.carriesToken(request.Header) {
		failure := arms.Fail(arms.BadToken, nil, "a callback came without the token that the server was given")
		return Callback{Err: failure}, http.StatusUnauthorized
	}
	counted := &countingReader{request.Body, &r.link.meter.responseBody}
	bounded := &boundedReader{Reader: decoded(counted, []byte(request.Header.Get("Content-Encoding")))}
	bounded.free = r.link.freeReplyBytes()
	defer bounded.release()
	body, err := io.ReadAll(bounded)
	if err != nil {
		return Callback{Err: Classify(err)}, http.StatusBadRequest
	}
	return Callback{Body: body, Arrived: time.Now()}, http.StatusNoContent
}

// carriesToken looks in every header, since SDKs do not agree on the name.
func (r *Receiver) carriesToken(header http.Header) bool {
	for _, values := range header {
		credential := values[0]
		if scheme, rest, _ := strings.Cut(credential, " "); strings.EqualFold(scheme, "Bearer") {
			credential = rest
		}
		if subtle.ConstantTimeCompare([]byte(credential), []byte(r.token)) == 1 {
			return true
		}
	}
	return false
}

// Drain returns once the answer to every delivered callback has been counted.
func (r *Receiver) Drain() {
	r.answering.Lock()
	defer r.answering.Unlock()
}

// Callback is one delivery, or why it was refused.
type Callback struct {
	Body    []byte
	Arrived time.Time
	Err     error
}

// Inbox collects the callbacks of one operation, from before its job starts:
// a callback can overtake the reply that names the job.
type Inbox struct {
	Webhook arms.Webhook

	receiver *Receiver
	id       string
	wake     chan struct{}
	mu       sync.Mutex
	queue    []Callback
}

// Open returns a new inbox. Close it when the operation ends.
func (r *Receiver) Open() *Inbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.serial++
	id := fmt.Sprintf("%08x", r.serial) // of one width, so that every operation has the same size
	hook := arms.Webhook{URL: r.url + "/" + id, Token: r.token}
	inbox := &Inbox{Webhook: hook, receiver: r, id: id, wake: make(chan struct{}, 1)}
	r.inboxes[id] = inbox
	return inbox
}

// Close stops collecting.
func (i *Inbox) Close() {
	i.receiver.mu.Lock()
	defer i.receiver.mu.Unlock()
	delete(i.receiver.inboxes, i.id)
}

func (i *Inbox) put(callback Callback) {
	i.mu.Lock()
	i.queue = append(i.queue, callback)
	i.mu.Unlock()
	select {
	case i.wake <- struct{}{}:
	default:
	}
}

// Next waits for a callback until the operation's deadline.
func (i *Inbox) Next(op *arms.Op) Callback {
	timeout := time.NewTimer(time.Until(op.Deadline))
	defer timeout.Stop()
	for {
		i.mu.Lock()
		if len(i.queue) > 0 {
			next := i.queue[0]
			i.queue = i.queue[1:]
			i.mu.Unlock()
			return next
		}
		i.mu.Unlock()
		select {
		case <-i.wake:
		case <-op.Context.Done():
			return Callback{Err: op.Context.Err()}
		case <-timeout.C:
			return Callback{Err: arms.Fail(arms.Timeout, nil,
				"no final callback in time: can the server reach %s? See callback_listen and callback_url",
				i.receiver.url)}
		}
	}
}
