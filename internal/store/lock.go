package store

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// lockFile is empty. Only the system's lock on it counts, which ends with its process however that ends.
const lockFile = ".lock"

// locks holds this process's locks by the absolute path of their folder.
var locks sync.Map

// lock keeps other processes from writing to a run's folder until this one ends.
func lock(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	file := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	if _, held := locks.LoadOrStore(dir, file); held {
		return nil
	}
	locked, err := file.TryLock()
	switch {
	case err != nil:
		err = fmt.Errorf("cannot write to %s: %w", dir, err)
	case !locked:
		err = fmt.Errorf("another bench is writing to %s; wait for it to end", dir)
	}
	if err != nil {
		locks.Delete(dir)
	}
	return err
}

// unlock releases a folder that is about to be removed.
func unlock(dir string) {
	dir, _ = filepath.Abs(dir) // it worked for lock
	if file, held := locks.LoadAndDelete(dir); held {
		_ = file.(*flock.Flock).Close()
		_ = os.Remove(filepath.Join(dir, lockFile))
	}
}
