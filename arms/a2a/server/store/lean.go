// Package store has two task stores to set beside the SDK's own, which copies a
// task on every read and write and never forgets one. Both serve a single user.
package store

import (
	"context"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
)

// Limits bounds the finished tasks that a Lean store keeps.
type Limits struct {
	Tasks, Bytes int
	// Grace is how long a task is safe from the limit on Bytes, so that large
	// results are not dropped before their clients have come for them.
	Grace time.Duration
}

// UsualLimits keeps as many tasks as the other protocols' job table does.
var UsualLimits = Limits{Tasks: 100_000, Bytes: 256 << 20, Grace: 10 * time.Second}

// Lean keeps tasks in memory without copying them. That is safe because the
// SDK makes a new task for each update and leaves the old one as it was.
type Lean struct {
	limits Limits
	hooks  push.ConfigStore

	mu       sync.RWMutex
	tasks    map[a2a.TaskID]taskstore.StoredTask
	finished []finishedTask // oldest first
	bytes    int
}

type finishedTask struct {
	id    a2a.TaskID
	bytes int
	at    time.Time
}

// NewLean returns an empty store. It drops a task's webhooks with the task.
func NewLean(limits Limits, hooks push.ConfigStore) *Lean {
	return &Lean{limits: limits, hooks: hooks, tasks: map[a2a.TaskID]taskstore.StoredTask{}}
}

// Create implements taskstore.Store.
func (s *Lean) Create(ctx context.Context, task *a2a.Task) (taskstore.TaskVersion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.tasks[task.ID]; ok {
		return taskstore.TaskVersionMissing, taskstore.ErrTaskAlreadyExists
	}
	return 1, s.put(ctx, task, 1)
}

// Update implements taskstore.Store.
func (s *Lean) Update(ctx context.Context, update *taskstore.UpdateRequest) (taskstore.TaskVersion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, err := nextVersion(s.tasks[update.Task.ID].Version, update)
	if err != nil {
		return version, err
	}
	return version, s.put(ctx, update.Task, version)
}

// nextVersion checks an update against the stored version, which is missing if the task is.
func nextVersion(stored taskstore.TaskVersion, update *taskstore.UpdateRequest) (taskstore.TaskVersion, error) {
	switch {
	case stored == taskstore.TaskVersionMissing:
		return taskstore.TaskVersionMissing, a2a.ErrTaskNotFound
	case update.PrevVersion != taskstore.TaskVersionMissing && update.PrevVersion != stored:
		return taskstore.TaskVersionMissing, taskstore.ErrConcurrentModification
	}
	return stored + 1, nil
}

func (s *Lean) put(ctx context.Context, task *a2a.Task, version taskstore.TaskVersion) error {
	s.tasks[task.ID] = taskstore.StoredTask{Task: task, Version: version}
	if !task.Status.State.Terminal() {
		return nil
	}
	latest := finishedTask{id: task.ID, bytes: contentBytes(task), at: time.Now()}
	s.finished = append(s.finished, latest)
	s.bytes += latest.bytes
	for len(s.finished) > 1 {
		oldest := s.finished[0]
		if len(s.finished) <= s.limits.Tasks &&
			(s.bytes <= s.limits.Bytes || latest.at.Sub(oldest.at) < s.limits.Grace) {
			break
		}
		delete(s.tasks, oldest.id)
		s.finished, s.bytes = s.finished[1:], s.bytes-oldest.bytes
		if err := s.hooks.DeleteAll(ctx, oldest.id); err != nil {
			return err
		}
	}
	return nil
}

func contentBytes(task *a2a.Task) (total int) {
	add := func(parts a2a.ContentParts) {
		for _, part := range parts {
			if part == nil {
				continue
			}
			fields, _ := part.Data().(map[string]any)
			text, _ := fields["text"].(string)
			total += len(part.Text()) + len(part.Raw()) + len(text)
		}
	}
	for _, message := range task.History {
		add(message.Parts)
	}
	for _, artifact := range task.Artifacts {
		add(artifact.Parts)
	}
	return total
}

// Get implements taskstore.Store.
func (s *Lean) Get(_ context.Context, id a2a.TaskID) (*taskstore.StoredTask, error) {
	s.mu.RLock()
	stored, ok := s.tasks[id]
	s.mu.RUnlock()
	if !ok {
		return nil, a2a.ErrTaskNotFound
	}
	stored.Task = new(*stored.Task) // GetTask shortens the history of what it gets
	return &stored, nil
}

// List implements taskstore.Store.
func (s *Lean) List(_ context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	s.mu.RLock()
	all := make([]*a2a.Task, 0, len(s.tasks))
	for _, stored := range s.tasks {
		all = append(all, stored.Task)
	}
	s.mu.RUnlock()
	return page(all, request)
}
