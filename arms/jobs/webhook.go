package jobs

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"

	"wirecost/arms"
)

const (
	// maxQueued is the length of the A2A SDK's event queue.
	maxQueued = 256
	// changes counts a job's statuses apart from its steps: submitted, working and the last.
	changes = 3
)

// openOutbox posts a job's statuses in order until it is closed. As in the A2A
// SDK, the job does not wait for them, so a distant webhook does not delay it.
func openOutbox(client *http.Client, hook *arms.Webhook, steps int) chan<- Status {
	outbox := make(chan Status, min(changes+steps, maxQueued))
	go func() {
		for status := range outbox {
			post(client, hook, status)
		}
	}()
	return outbox
}

// post tries once, as the A2A SDK does.
func post(client *http.Client, hook *arms.Webhook, status Status) {
	body, _ := json.Marshal(status) // strings and numbers always marshal
	request, err := http.NewRequest(http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		log.Printf("webhook: %v", err)
		return
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+hook.Token)
	response, err := client.Do(request)
	if err != nil {
		log.Printf("webhook: %v", err)
		return
	}
	_, _ = io.Copy(io.Discard, response.Body) // only to keep the connection
	_ = response.Body.Close()
}

// ReadCallback reads what a Table posted to a webhook.
func ReadCallback(body []byte) (arms.Update, error) {
	var status Status
	if err := json.Unmarshal(body, &status); err != nil {
		return arms.Update{}, arms.Fail(arms.Malformed, body, "not a job's status")
	}
	return status.Update(body)
}
