package jobs

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"

	"wirecost/arms"
)

// post delivers one status, once and before the job goes on, as the A2A SDK does.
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
