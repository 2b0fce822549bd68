package install

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	unfinishedPrefix = "tmp-"
	// abandonedAfter is the age at which an unfinished folder must be that of a process that was killed.
	abandonedAfter = 24 * time.Hour
)

func cacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "wirecost", "runtimes")
	return cache, os.MkdirAll(cache, 0o700)
}

// cached returns the cache's folder for a key, and calls fill to make it if there is none.
func cached(label string, key []string, fill func(dir string) error) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	finished := filepath.Join(cache, fmt.Sprintf("%s-%.8x", label, sha256.Sum256(fmt.Appendf(nil, "%q", key))))
	if exists(finished) {
		return finished, nil
	}
	removeAbandoned(cache)
	return finished, withScratch(func(dir string) error {
		if err := checkRoom(dir, fill(dir)); err != nil {
			return err
		}
		// Another process may have got there first, with the same content.
		if err := os.Rename(dir, finished); err != nil && !exists(finished) {
			return err
		}
		return nil
	})
}

// withScratch gives use an empty folder beside the finished ones, and removes it afterwards.
func withScratch(use func(dir string) error) error {
	cache, err := cacheDir()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(cache, unfinishedPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(dir)
}

func removeAbandoned(cache string) {
	entries, _ := os.ReadDir(cache) // What stays behind only takes up space.
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), unfinishedPrefix) &&
			time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SaysDiskIsFull reports whether a program's output or an error's text tells of a full disk.
func SaysDiskIsFull(text string) bool { return fullDisk.MatchString(text) }

var fullDisk = regexp.MustCompile(`(?i)no space left|ENOSPC|quota exceeded|EDQUOT|not enough space on the disk`)

// checkRoom returns a filling's error, or that the disk is full. Some tools drop what they cannot write without a
// word, as Python does its compiled modules, so a filling that leaves no room for a small file has failed too.
func checkRoom(dir string, err error) error {
	const smallFile = 1 << 20
	probe := filepath.Join(dir, ".room")
	err = errors.Join(err, os.WriteFile(probe, make([]byte, smallFile), 0o600))
	if err != nil && SaysDiskIsFull(err.Error()) {
		return fmt.Errorf("the disk is full, so nothing was kept; make room in %s and in the package tool's own "+
			"cache, and try again: %w", filepath.Dir(dir), err)
	}
	return cmp.Or(err, os.Remove(probe))
}
