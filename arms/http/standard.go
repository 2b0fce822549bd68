package http

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tmaxmax/go-sse"

	"wirecost/arms"
)

// standardPost sends through net/http, the nearest thing that bare JSON-RPC has to an official client.
func standardPost(link arms.Link) func(*arms.Op, []byte, func([]byte) error) error {
	client, address := link.HTTPClient(), link.URL().String()
	return func(op *arms.Op, body []byte, each func([]byte) error) error {
		ctx, cancel := context.WithDeadline(op.Context, op.Deadline)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return readStandard(response, func(message []byte) error {
			if err := each(message); !errors.Is(err, arms.ErrDone) {
				return err
			}
			return nil
		})
	}
}

func readStandard(response *http.Response, each func([]byte) error) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		reply, err := io.ReadAll(response.Body)
		switch {
		case err != nil:
			return err
		case response.StatusCode/100 != 2:
			return arms.FailResponse(response.StatusCode, response.Header, reply)
		}
		return each(reply)
	}
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: arms.MaxReply}) {
		if err == nil && event.Data != "" && arms.IsMessageEvent(event.Type) {
			err = each([]byte(event.Data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
