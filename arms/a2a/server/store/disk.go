package store

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	"go.etcd.io/bbolt"
)

var bucketName = []byte("tasks")

// versionSize is the length of the version that stands before a task's JSON.
const versionSize = 8

// Disk keeps tasks in one file. Every change is synced before the client hears of it.
type Disk struct{ db *bbolt.DB }

// OpenDisk opens or creates the store in dir.
func OpenDisk(dir string) (*Disk, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the task store's folder: %w", err)
	}
	db, err := bbolt.Open(filepath.Join(dir, "a2a-tasks.db"), 0o600, &bbolt.Options{Timeout: 5 * time.Second})
	if err != nil {
		return nil, fmt.Errorf("opening the task store in %s, which only one server may use: %w", dir, err)
	}
	if err := db.Update(failInterrupted); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Disk{db}, nil
}

// failInterrupted ends the tasks whose work stopped with the last process, or
// their clients would wait for ever. A task that waits for input can go on.
func failInterrupted(tx *bbolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists(bucketName)
	if err != nil {
		return err
	}
	tasks, err := readAll(bucket)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if state := task.Status.State; state != a2a.TaskStateSubmitted && state != a2a.TaskStateWorking {
			continue
		}
		reason := a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart("the agent was restarted"))
		task.Status = a2a.TaskStatus{State: a2a.TaskStateFailed, Message: reason, Timestamp: new(time.Now())}
		if err := write(bucket, task, versionOf(bucket, task.ID)+1); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the file.
func (s *Disk) Close() error { return s.db.Close() }

// Create implements taskstore.Store.
func (s *Disk) Create(_ context.Context, task *a2a.Task) (taskstore.TaskVersion, error) {
	return 1, s.db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		if versionOf(bucket, task.ID) != taskstore.TaskVersionMissing {
			return taskstore.ErrTaskAlreadyExists
		}
		return write(bucket, task, 1)
	})
}

// Update implements taskstore.Store.
func (s *Disk) Update(_ context.Context, update *taskstore.UpdateRequest) (version taskstore.TaskVersion, err error) {
	err = s.db.Update(func(tx *bbolt.Tx) (err error) {
		bucket := tx.Bucket(bucketName)
		if version, err = nextVersion(versionOf(bucket, update.Task.ID), update); err != nil {
			return err
		}
		return write(bucket, update.Task, version)
	})
	return version, err
}

// Get implements taskstore.Store.
func (s *Disk) Get(_ context.Context, id a2a.TaskID) (*taskstore.StoredTask, error) {
	var stored taskstore.StoredTask
	err := s.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		if stored.Version = versionOf(bucket, id); stored.Version == taskstore.TaskVersionMissing {
			return a2a.ErrTaskNotFound
		}
		return json.Unmarshal(bucket.Get([]byte(id))[versionSize:], &stored.Task)
	})
	if err != nil {
		return nil, err
	}
	return &stored, nil
}

// List implements taskstore.Store. It reads every task: no measured call lists them.
func (s *Disk) List(_ context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	var all []*a2a.Task
	err := s.db.View(func(tx *bbolt.Tx) (err error) {
		all, err = readAll(tx.Bucket(bucketName))
		return err
	})
	if err != nil {
		return nil, err
	}
	return page(all, request)
}

func versionOf(bucket *bbolt.Bucket, id a2a.TaskID) taskstore.TaskVersion {
	record := bucket.Get([]byte(id))
	if record == nil {
		return taskstore.TaskVersionMissing
	}
	return taskstore.TaskVersion(binary.BigEndian.Uint64(record))
}

func write(bucket *bbolt.Bucket, task *a2a.Task, version taskstore.TaskVersion) error {
	encoded, err := json.Marshal(task)
	if err != nil {
		return err
	}
	return bucket.Put([]byte(task.ID), append(binary.BigEndian.AppendUint64(nil, uint64(version)), encoded...))
}

func readAll(bucket *bbolt.Bucket) (tasks []*a2a.Task, err error) {
	err = bucket.ForEach(func(_, record []byte) error {
		task := &a2a.Task{}
		tasks = append(tasks, task)
		return json.Unmarshal(record[versionSize:], task)
	})
	return tasks, err
}
