// Package checkout reads a folder with the source of an SDK or a server, and never changes it.
//
// A Source is either the folder as it is now, edits included, or its git
// repository at a ref. A build works on a copy. If the folder is in a
// repository, so is the copy, because some packages take their version from git.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/internal/store"
)

// Source is one state of a checkout.
type Source struct {
	Dir string
	// Ref is empty for the folder as it is.
	Ref string
	// Commit is the full id of Ref, or else of HEAD. It is empty if git does not track the folder.
	Commit string
	// Dirty says that the folder differs from Commit.
	Dirty bool
	// Digest changes whenever the source does.
	Digest string
	// Content is the same for the same files, in whichever clone and commit.
	Content string

	// top is the repository's folder, and prefix the path from there to Dir.
	top, prefix string
}

// String names the source by its folder and by the start of its commit or, if it has edits, its digest.
func (s Source) String() string {
	if s.Commit != "" && !s.Dirty {
		return s.Dir + "@" + s.Commit[:12]
	}
	return fmt.Sprintf("%s@%.8s", s.Dir, s.Digest)
}

// Open finds out what a folder holds, at a git ref or, if that is empty, now.
func Open(ctx context.Context, dir, ref string) (Source, error) {
	s := Source{Dir: dir, Ref: ref}
	err := s.readRepository(ctx)
	if ref != "" {
		s.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(s.Commit+s.prefix)))
		return s, err
	}
	if err != nil { // It is a plain folder, or git is missing.
		s = Source{Dir: dir}
	}
	if s.Digest, err = digest(dir); s.Commit == "" || s.Dirty {
		s.Content = fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Content+s.Digest)))
	}
	return s, errors.Join(err, ctx.Err())
}

func (s *Source) readRepository(ctx context.Context) (err error) {
	if s.top, err = git(ctx, s.Dir, "rev-parse", "--show-toplevel"); err != nil {
		return fmt.Errorf("a ref needs a git repository at %s: %w", s.Dir, err)
	}
	if s.prefix, err = git(ctx, s.Dir, "rev-parse", "--show-prefix"); err != nil {
		return err
	}
	ref := cmp.Or(s.Ref, "HEAD")
	if s.Commit, err = git(ctx, s.Dir, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}"); err != nil {
		return fmt.Errorf("the repository at %s has no commit, branch or tag %q", s.top, ref)
	}
	// An untracked copy of an SDK may lie inside some other project's repository.
	if _, err := git(ctx, s.Dir, "cat-file", "-e", s.Commit+":"+s.prefix); err != nil {
		return fmt.Errorf("the repository at %s has no folder %s at %s", s.top, s.prefix, ref)
	}
	files, err := git(ctx, s.Dir, "rev-parse", s.Commit+"^{tree}")
	if s.Content = fmt.Sprintf("%.8x", sha256.Sum256([]byte(files+s.prefix))); err != nil || s.Ref != "" {
		return err
	}
	edits, statusErr := git(ctx, s.Dir, "status", "--porcelain", "--untracked-files=no", ".")
	untracked, listErr := git(ctx, s.Dir, "ls-files", "-z", "--others", "--exclude-standard")
	s.Dirty = edits != "" || slices.ContainsFunc(strings.Split(untracked, "\x00"),
		func(name string) bool { return name != "" && !inResult(os.DirFS(s.Dir), name) })
	return errors.Join(statusErr, listErr)
}

// inResult reports whether a file is one of bench's own results, which a run in a checkout stores there.
func inResult(files fs.FS, name string) bool {
	dir := path.Dir(name)
	return dir != "." && (store.IsResult(files, dir) || inResult(files, dir))
}

// Subfolder returns where a copy in target has the files of Dir.
func (s Source) Subfolder(target string) string { return filepath.Join(target, s.prefix) }

// CopyTo copies the source into an empty folder.
func (s Source) CopyTo(ctx context.Context, target string) error {
	if s.Commit != "" {
		// Unlike a clone, this also gets a commit that no branch of a shallow repository leads to.
		for _, args := range [][]string{
			{"init", "--quiet", "--template="},
			{"fetch", "--quiet", "--tags", "--update-shallow", s.top, s.Commit},
			{"-c", "core.hooksPath=" + os.DevNull, "checkout", "--quiet", "--detach", s.Commit},
		} {
			if _, err := git(ctx, target, args...); err != nil {
				return err
			}
		}
	}
	if s.Ref != "" {
		return nil
	}

	// The folder's own files replace those of the commit.
	target = s.Subfolder(target)
	committed, err := os.ReadDir(target)
	for _, entry := range committed {
		if entry.Name() != ".git" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(target, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	if err := os.CopyFS(target, sourceFiles{os.DirFS(s.Dir)}); err != nil {
		return err
	}
	if copied, err := digest(target); err != nil || copied != s.Digest {
		return errors.Join(fmt.Errorf("%s changed while it was copied; try again", s.Dir), err)
	}
	return nil
}

// sourceFiles is a folder without what tools and bench keep in it, and without sockets and the like.
type sourceFiles struct{ fs.FS }

var toolFolders = []string{
	".git", "node_modules", ".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
}

func (f sourceFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return slices.Contains(toolFolders, entry.Name()) || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 ||
			entry.IsDir() && f.isOutput(path.Join(name, entry.Name()))
	}), err
}

// isOutput reports whether a folder is one of bench's results, or is tagged as a cache, as Cargo's target is.
func (f sourceFiles) isOutput(dir string) bool {
	_, err := fs.Stat(f.FS, path.Join(dir, "CACHEDIR.TAG"))
	return err == nil || store.IsResult(f.FS, dir)
}

func (f sourceFiles) ReadLink(name string) (string, error)   { return fs.ReadLink(f.FS, name) }
func (f sourceFiles) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(f.FS, name) }

func digest(dir string) (string, error) { return Digest(sourceFiles{os.DirFS(dir)}) }

// Digest returns a hash of the names and contents of all files.
func Digest(files fs.FS) (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		fmt.Fprintf(hash, "%q %d %s", name, len(content), content)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// RepositoryVariables are those by which a git hook or "git bisect run" would point git at the user's repository.
var RepositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}

// Environ returns this process's environment without RepositoryVariables.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(RepositoryVariables, name)
	})
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// Without this flag, "git status" writes to the index.
	command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	command.Dir, command.Env = dir, Environ()
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git: %w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}
