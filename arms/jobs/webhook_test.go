package jobs

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/workloads"
)

func TestASlowWebhookDoesNotHoldUpTheWork(t *testing.T) {
	release, posted := make(chan struct{}), make(chan Status, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-release
		var status Status
		if err := json.NewDecoder(r.Body).Decode(&status); err != nil {
			t.Error(err)
		}
		posted <- status
	}))
	defer hook.Close()

	table := NewTable(arms.Host{Worker: &workloads.Worker{}, Callbacks: hook.Client()})
	status, err := table.Start(Order{workloads.Job{Text: "a", Steps: 2}, &arms.Webhook{URL: hook.URL}})
	deadline := time.Now().Add(10 * time.Second)
	for err == nil && !final(status.State) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
		status, err = table.Status(Ref{Job: status.Job})
	}
	close(release)
	if status.State != arms.Completed {
		t.Fatalf("with its first callback unanswered, the job is %q: %v", status.State, err)
	}

	want := []Status{
		{Job: status.Job, State: arms.Submitted},
		{Job: status.Job, State: arms.Working},
		{Job: status.Job, State: arms.Working, Step: 1},
		{Job: status.Job, State: arms.Working, Step: 2},
		status,
	}
	if got := []Status{<-posted, <-posted, <-posted, <-posted, <-posted}; !slices.Equal(got, want) {
		t.Errorf("posted %v, want %v", got, want)
	}
}
