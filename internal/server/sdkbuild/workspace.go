package sdkbuild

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
	"runtime"
	"strings"
	"time"

	"wirecost"
)

// workspace is a private folder for one build. It lies inside the cache, so
// that a finished binary can be moved into place in one step.
type workspace struct {
	dir, cache string
	target     Target
	// identity covers all that shapes a binary, apart from the SDK.
	identity string
}

func newWorkspace(ctx context.Context, target Target) (*workspace, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("no Go toolchain: the command go is not on the PATH; install it from https://go.dev/dl")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	w := &workspace{
		cache:  filepath.Join(cache, "wirecost", "builds"),
		target: Target{OS: cmp.Or(target.OS, runtime.GOOS), Arch: cmp.Or(target.Arch, runtime.GOARCH)},
	}
	if err := os.MkdirAll(w.cache, 0o700); err != nil {
		return nil, err
	}
	if w.dir, err = os.MkdirTemp(w.cache, "tmp-"); err != nil {
		return nil, err
	}
	if err := w.identify(ctx); err != nil {
		w.remove()
		return nil, err
	}
	return w, nil
}

func (w *workspace) remove() { _ = os.RemoveAll(w.dir) }

func (w *workspace) identify(ctx context.Context) error {
	// go.mod decides which toolchain the go command runs.
	goMod, err := wirecost.Source.ReadFile("go.mod")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(w.dir, "go.mod"), goMod, 0o600); err != nil {
		return err
	}
	toolchain, err := w.run(ctx, "env", "GOVERSION", "GOOS", "GOARCH",
		"GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFIPS140")
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = eachSourceFile(func(name string, content []byte) error {
		_, _ = fmt.Fprintln(hash, name, len(content))
		_, err := hash.Write(content)
		return err
	})
	w.identity = string(hash.Sum(toolchain))
	return err
}

func eachSourceFile(visit func(name string, content []byte) error) error {
	return fs.WalkDir(wirecost.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		content, err := wirecost.Source.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}

func (w *workspace) unpack() error {
	return eachSourceFile(func(name string, content []byte) error {
		file := filepath.Join(w.dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		return os.WriteFile(file, content, 0o600)
	})
}

func (w *workspace) cachePath(program, variant string) string {
	sum := sha256.Sum256([]byte(w.identity + "\x00" + program + "\x00" + variant))
	name := fmt.Sprintf("%s-%x", path.Base(program), sum[:12])
	if w.target.OS == "windows" {
		name += ".exe"
	}
	return filepath.Join(w.cache, name)
}

func (w *workspace) compile(ctx context.Context, flag, pkg string) (string, error) {
	binary := filepath.Join(w.dir, "binary")
	_, err := w.run(ctx, "build", "-trimpath", "-buildvcs=false", "-o", binary, flag, pkg)
	return binary, err
}

// run runs the go command. The user's proxy settings apply, and their build flags do not.
func (w *workspace) run(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = w.dir
	command.Env = append(command.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod",
		"GOOS="+w.target.OS, "GOARCH="+w.target.Arch)
	command.WaitDelay = time.Second
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return output, fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, nil
}

// publish moves a binary into the cache. Another run may get there first, with
// the same content, and on Windows a running program cannot be replaced.
func publish(built, path string) error {
	if err := os.Rename(built, path); err != nil && !exists(path) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
