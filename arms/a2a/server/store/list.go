package store

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

const usualPageSize, maxPageSize = 50, 100

// page filters tasks in place and returns one page of them, the latest change first.
func page(tasks []*a2a.Task, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	size := cmp.Or(request.PageSize, usualPageSize)
	if size < 1 || size > maxPageSize {
		return nil, fmt.Errorf("%w: the page size must be from 1 to %d", a2a.ErrInvalidParams, maxPageSize)
	}
	after, err := base64.RawURLEncoding.DecodeString(request.PageToken)
	if err != nil || (len(after) > 0 && !strings.HasPrefix(string(after), positionMark)) {
		return nil, fmt.Errorf("%w: not a page token of this agent", a2a.ErrInvalidParams)
	}
	tasks = slices.DeleteFunc(tasks, func(task *a2a.Task) bool {
		return (request.ContextID != "" && task.ContextID != request.ContextID) ||
			(request.Status != a2a.TaskStateUnspecified && task.Status.State != request.Status) ||
			(request.StatusTimestampAfter != nil && changed(task).Before(*request.StatusTimestampAfter))
	})
	slices.SortFunc(tasks,
		func(a, b *a2a.Task) int { return cmp.Or(changed(b).Compare(changed(a)), cmp.Compare(b.ID, a.ID)) })

	response := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, TotalSize: len(tasks), PageSize: size}
	for _, task := range tasks {
		if len(after) > 0 && position(task) >= string(after) {
			continue
		}
		if len(response.Tasks) == size {
			response.NextPageToken = base64.RawURLEncoding.EncodeToString([]byte(position(response.Tasks[size-1])))
			break
		}
		shown := WithHistory(task, request.HistoryLength)
		if !request.IncludeArtifacts {
			shown.Artifacts = nil
		}
		response.Tasks = append(response.Tasks, shown)
	}
	return response, nil
}

const positionMark = "at "

// position sorts as text in the same way as tasks do.
func position(task *a2a.Task) string {
	return positionMark + changed(task).UTC().Format("20060102150405.000000000") + string(task.ID)
}

func changed(task *a2a.Task) time.Time {
	if task.Status.Timestamp == nil {
		return time.Time{}
	}
	return *task.Status.Timestamp
}

// WithHistory returns a shallow copy of a task with its last length messages, or all if length is nil.
func WithHistory(task *a2a.Task, length *int) *a2a.Task {
	shown := *task
	if length != nil {
		shown.History = task.History[max(0, len(task.History)-max(0, *length)):]
	}
	return &shown
}
