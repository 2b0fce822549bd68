package pod

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"wirecost/internal/drive/clock"
)

// control is both the server and the client of the calls between pods: JSON over HTTP, with the run's token on
// every call.
type control struct {
	token string
	mux   *http.ServeMux
	web   *http.Client
}

func newControl(token string) *control {
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext}
	return &control{token, http.NewServeMux(), &http.Client{Transport: transport}}
}

func (c *control) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+c.token)) != 1 {
		http.Error(w, "the run's token is required", http.StatusUnauthorized)
		return
	}
	c.mux.ServeHTTP(w, r)
}

// listen opens the control port. closePort waits briefly for the replies that are still being sent.
func (c *control) listen() (closePort func(), err error) {
	listener, err := net.Listen("tcp", fmt.Sprintf(":%d", ControlPort))
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // the process ends next
	}, nil
}

func handle[In, Out any](c *control, name string, answer func(context.Context, In) (Out, error)) {
	c.mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		// Only after the body's end does net/http notice a caller that leaves.
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // the caller notices a broken answer
	})
}

// remoteError is an error from a pod that was reached.
type remoteError struct{ error }

func call[Out any](ctx context.Context, c *control, address, name string, in any) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/"+name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.web.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return out, err
	}
	if response.StatusCode != http.StatusOK {
		return out, remoteError{errors.New(strings.TrimSpace(string(body)))}
	}
	return out, json.Unmarshal(body, &out)
}

// podPatience is how long a pod may take to appear, with its image and its name in DNS.
const podPatience = 10 * time.Minute

// retry calls try until a pod answers, whether with a result or with an error.
func retry(ctx context.Context, try func() error) error {
	for began := time.Now(); ; {
		err := try()
		if _, refused := errors.AsType[remoteError](err); err == nil || refused {
			return err
		}
		if time.Since(began) > podPatience {
			return fmt.Errorf("no answer for %v (does a NetworkPolicy keep the pods apart?): %w", podPatience, err)
		}
		if clock.Pause(ctx, 250*time.Millisecond) != nil {
			return context.Cause(ctx)
		}
	}
}
