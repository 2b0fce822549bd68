package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/arms"
)

// sender posts what the SDK's own sender would: each event, once, before the
// task goes on. That one takes no HTTP client, so it could neither trust the
// run's authority nor keep more than two connections to the receiver.
type sender struct {
	client      http.Client
	contentType string
}

func newSender(host arms.Host) *sender {
	s := &sender{client: *host.Callbacks, contentType: "application/json"}
	// A redirect would take the token to a host that the client never named.
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if hardened(host) {
		s.contentType = "application/a2a+json"
	}
	return s
}

// SendPush only logs a failed delivery, since an error would fail the task.
func (s *sender) SendPush(ctx context.Context, hook *a2a.PushConfig, event a2a.Event) error {
	if err := s.post(ctx, hook, event); err != nil {
		log.Printf("webhook: %v", err)
	}
	return nil
}

func (s *sender) post(ctx context.Context, hook *a2a.PushConfig, event a2a.Event) error {
	body, err := json.Marshal(a2a.StreamResponse{Event: event})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", s.contentType)
	if hook.Token != "" {
		request.Header.Set("A2A-Notification-Token", hook.Token)
	}
	if hook.Auth != nil && hook.Auth.Credentials != "" {
		request.Header.Set("Authorization", hook.Auth.Scheme+" "+hook.Auth.Credentials)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // only to keep the connection
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
