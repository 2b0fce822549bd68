// Package plain is the smallest protocol there can be, as a pattern for new ones:
// the text is the request's body, and the result is the reply's.
package plain

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"wirecost/arms"
	"wirecost/workloads"
)

// Protocol is what a line in internal/registry would register.
var Protocol = &arms.Protocol{
	Name: "plain",
	Offer: func(_ arms.Config, use arms.Use) arms.Offer {
		if use.Mode != arms.Blocking {
			return arms.Offer{Skip: "plain text has only blocking calls"}
		}
		return arms.Offer{Contract: arms.ByProtocol}
	},
	Serve: serve,
	Connect: func(_ *arms.Op, link arms.Link, _ arms.Config) (arms.Client, error) {
		return client{link: link}, nil
	},
}

func serve(host arms.Host) (*arms.Server, error) {
	return &arms.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, arms.MaxRequest))
		workMS, _ := strconv.Atoi(r.Header.Get("Work-Ms")) // absent means zero
		result := ""
		if err == nil {
			job := workloads.Job{Text: string(text), WorkMS: workMS}
			result, err = host.Worker.Work(r.Context(), job, workloads.Observer{})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, result)
	})}, nil
}

type client struct {
	// The harness never calls the methods of a mode that Offer skips, so they can stay unwritten.
	arms.Client
	link arms.Link
}

func (client) Info() arms.Info { return arms.Info{} }
func (client) Close() error    { return nil }

func (c client) Call(op *arms.Op) (arms.Update, error) {
	request := &arms.Request{Body: []byte(op.Job.Text)}
	if op.Job.WorkMS > 0 {
		request.Headers = []arms.Header{{Name: "Work-Ms", Value: strconv.Itoa(op.Job.WorkMS)}}
	}
	update := arms.Update{State: arms.Completed}
	_, err := c.link.Do(op, request, func(reply []byte) error {
		update.Result = string(reply)
		return nil
	})
	return update, err
}
