package server

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"wirecost/arms/a2a/server/store"
)

// historyLimiter honours the history length of a message, which the SDK ignores.
type historyLimiter struct{ a2asrv.RequestHandler }

func (h historyLimiter) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult,
	error) {
	result, err := h.RequestHandler.SendMessage(ctx, request)
	if task, ok := result.(*a2a.Task); ok && request.Config != nil {
		result = store.WithHistory(task, request.Config.HistoryLength)
	}
	return result, err
}

func (h historyLimiter) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event,
	error] {
	return func(yield func(a2a.Event, error) bool) {
		for event, err := range h.RequestHandler.SendStreamingMessage(ctx, request) {
			if task, ok := event.(*a2a.Task); ok && request.Config != nil {
				event = store.WithHistory(task, request.Config.HistoryLength)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}
