package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wirecost/internal/server/checkout"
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
		if err := fill(dir); err != nil {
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

// Export returns a folder that holds a source. For a git ref, that is a lasting copy in the cache.
func Export(ctx context.Context, source checkout.Source) (string, error) {
	if source.Ref == "" {
		return source.Dir, nil
	}
	dir, err := cached("checkout", []string{source.Digest}, func(dir string) error { return source.CopyTo(ctx, dir) })
	return source.Subfolder(dir), err
}
