package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"

	"wirecost/arms/a2a/server/store"
)

func task(id string, state a2a.TaskState) *a2a.Task {
	said := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(strings.Repeat("x", 100)))
	return &a2a.Task{ID: a2a.TaskID(id), Status: a2a.TaskStatus{State: state}, History: []*a2a.Message{said}}
}

func create(t *testing.T, s taskstore.Store, tasks ...*a2a.Task) {
	for _, task := range tasks {
		if _, err := s.Create(t.Context(), task); err != nil {
			t.Fatal(err)
		}
	}
}

func openDisk(t *testing.T, dir string) *store.Disk {
	disk, err := store.OpenDisk(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = disk.Close() })
	return disk
}

// list pages through a store, two tasks at a time.
func list(t *testing.T, s taskstore.Store) (all []string) {
	for request := (a2a.ListTasksRequest{PageSize: 2}); ; {
		page, err := s.List(t.Context(), &request)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range page.Tasks {
			all = append(all, string(task.ID))
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			return all
		}
	}
}

func TestTheStoreContract(t *testing.T) {
	for name, s := range map[string]taskstore.Store{"lean": store.NewLean(store.UsualLimits, push.NewInMemoryStore()),
		"disk": openDisk(t, t.TempDir())} {
		expect := func(want error) func(any, error) {
			return func(_ any, got error) {
				t.Helper()
				if !errors.Is(got, want) {
					t.Errorf("%s: got %v, want %v", name, got, want)
				}
			}
		}
		ctx, a := t.Context(), task("a", a2a.TaskStateWorking)
		expect(a2a.ErrTaskNotFound)(s.Get(ctx, "a"))
		expect(a2a.ErrTaskNotFound)(s.Update(ctx, &taskstore.UpdateRequest{Task: a}))
		create(t, s, a, task("b", a2a.TaskStateWorking), task("c", a2a.TaskStateCompleted))
		expect(taskstore.ErrTaskAlreadyExists)(s.Create(ctx, a))
		later := task("a", a2a.TaskStateWorking)
		later.Status.Timestamp = new(time.Now())
		expect(nil)(s.Update(ctx, &taskstore.UpdateRequest{Task: later, PrevVersion: 1}))
		expect(taskstore.ErrConcurrentModification)(s.Update(ctx, &taskstore.UpdateRequest{Task: a, PrevVersion: 1}))
		expect(a2a.ErrInvalidParams)(s.List(ctx, &a2a.ListTasksRequest{PageSize: 101}))
		expect(a2a.ErrInvalidParams)(s.List(ctx, &a2a.ListTasksRequest{PageToken: "nonsense"}))
		if got := list(t, s); !slices.Equal(got, []string{"a", "c", "b"}) {
			t.Errorf("%s lists %v", name, got)
		}
		for range 2 {
			stored, err := s.Get(ctx, "a")
			if err != nil || stored.Version != 2 || len(stored.Task.History) != 1 {
				t.Fatalf("%s: %+v, %v", name, stored, err)
			}
			stored.Task.History = nil // as the SDK's GetTask does
		}
	}
}

func TestLeanForgetsItsOldestFinishedTasks(t *testing.T) {
	for limits, want := range map[store.Limits]string{
		{Tasks: 2, Bytes: 1000}:                "running 4 3",
		{Tasks: 9, Bytes: 300}:                 "running 4 3 2",
		{Tasks: 4, Bytes: 1, Grace: time.Hour}: "running 4 3 2 1",
	} {
		hooks := push.NewInMemoryStore()
		if _, err := hooks.Save(t.Context(), "0", &a2a.PushConfig{URL: "http://receiver"}); err != nil {
			t.Fatal(err)
		}
		lean := store.NewLean(limits, hooks)
		create(t, lean, task("running", a2a.TaskStateWorking))
		for i := range 5 {
			create(t, lean, task(fmt.Sprint(i), a2a.TaskStateCompleted))
		}
		left, _ := hooks.List(t.Context(), "0")
		if got := strings.Join(list(t, lean), " "); got != want || len(left) > 0 {
			t.Errorf("%+v keeps %s and %d webhooks", limits, got, len(left))
		}
	}
}

func TestDiskSurvivesARestart(t *testing.T) {
	dir := t.TempDir()
	before := openDisk(t, dir)
	create(t, before, task("done", a2a.TaskStateCompleted), task("asking", a2a.TaskStateInputRequired),
		task("busy", a2a.TaskStateWorking))
	if err := before.Close(); err != nil {
		t.Fatal(err)
	}
	after := openDisk(t, dir)
	for id, want := range map[a2a.TaskID]a2a.TaskState{"done": a2a.TaskStateCompleted,
		"asking": a2a.TaskStateInputRequired, "busy": a2a.TaskStateFailed} {
		if stored, err := after.Get(t.Context(), id); err != nil || stored.Task.Status.State != want ||
			len(stored.Task.History) != 1 {
			t.Errorf("%s: %+v, %v", id, stored, err)
		}
	}
}
