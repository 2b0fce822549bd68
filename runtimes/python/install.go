package python

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/runtimes"
)

// pipInstall uses the user's registry settings, but none that would send packages elsewhere.
func pipInstall(ctx context.Context, job runtimes.Job, environment string, args ...string) (string, error) {
	command := []string{"-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-user", "--target=", "--prefix", filepath.Join(job.Dir, "env"), "--no-compile"}
	return job.Run(ctx, job.Dir, python(environment), append(command, args...)...)
}

func install(ctx context.Context, job runtimes.Job) error {
	addPackages := installPinned
	if job.Package != "" {
		addPackages = replaceSDK
	}
	if err := addPackages(ctx, job); err != nil {
		return err
	}
	// This compiles only the modules in use, and shows at once if an SDK lacks something.
	job.Progress("loading the servers and clients once")
	command := start(job.Dir)
	_, err := job.Run(ctx, job.Dir, command[0], append(command[1:], "load")...)
	return err
}

func installPinned(ctx context.Context, job runtimes.Job) error {
	job.Progress("making a virtual environment")
	if _, err := job.Run(ctx, job.Dir, interpreter, "-I", "-m", "venv", "env"); err != nil {
		return err
	}
	job.Progress("downloading and installing its packages with pip")
	_, err := pipInstall(ctx, job, job.Dir, "--requirement", "requirements.txt")
	return err
}

func replaceSDK(ctx context.Context, job runtimes.Job) error {
	if _, err := job.Run(ctx, job.Dir, interpreter, "-I", "-m", "venv", "--without-pip", "env"); err != nil {
		return err
	}
	if err := inheritPackages(ctx, job); err != nil {
		return err
	}
	if _, err := pipInstall(ctx, job, job.Dir, wanted(job)...); err != nil {
		return err
	}
	if older := olderDependencies(os.DirFS(job.Dir)); older != nil {
		job.Progress("going back to " + strings.Join(older, ", ") + ", which this version needs")
		_, err := pipInstall(ctx, job, job.Dir, older...)
		return err
	}
	return nil
}

// wanted returns the arguments with which pip installs the job's package.
func wanted(job runtimes.Job) []string {
	switch {
	case job.Checkout == "" && job.Version == "":
		return []string{"--requirement", "requirements-" + job.Package + ".txt"}
	case job.Checkout == "":
		return []string{job.Package + "==" + job.Version}
	}
	// With the name in front, pip refuses the source of another package.
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(job.Checkout), "/")}
	args := []string{job.Package + " @ " + location.String()}
	// The MCP SDK and FastMCP each keep a part in a second package, which must come from the same commit.
	for _, part := range []string{"src/mcp-types", "fastmcp_slim"} {
		folder := filepath.Join(job.Checkout, filepath.FromSlash(part))
		if _, err := os.Stat(filepath.Join(folder, "pyproject.toml")); err == nil {
			args = append(args, folder)
		}
	}
	return args
}

// outgrown lists the old releases that break on the newest versions of their dependencies. They set no upper
// bound, so pip cannot know. A name in the source tells them, since a checkout has no version to go by.
var outgrown = []struct {
	files, name string
	needs       []string
}{
	{"mcp/server/fastmcp/utilities/func_metadata.py", "eval_type_backport", []string{"pydantic<2.14"}},
	// Up to mcp 1.11 the end of a session closes a stream under its reader, which anyio now takes for an error.
	{"mcp/server/streamable_http.py", "def _terminate_session", []string{"anyio<4.16"}},
	{"docket/*.py", "FakeConnection", []string{"fakeredis<2.35", "redis<8"}}, // FastMCP 2.14 rests on docket.
}

// olderDependencies returns the requirements that the packages of an installation have and do not declare.
func olderDependencies(installation fs.FS) (needs []string) {
	for _, rule := range outgrown {
		if slices.ContainsFunc(findInstalled(installation, rule.files), func(file string) bool {
			text, _ := fs.ReadFile(installation, file) // Loading the servers reports a file that cannot be read.
			return strings.Contains(string(text), rule.name)
		}) {
			needs = append(needs, rule.needs...)
		}
	}
	return needs
}

// findInstalled returns the files among an installation's own packages that match a pattern.
func findInstalled(installation fs.FS, pattern string) (files []string) {
	for _, folder := range []string{"env/lib/*/site-packages/", "env/Lib/site-packages/"} {
		found, _ := fs.Glob(installation, folder+pattern) // Only a bad pattern is an error.
		files = append(files, found...)
	}
	return files
}

// inheritPackages puts the pinned packages at the end of the new environment's search path.
func inheritPackages(ctx context.Context, job runtimes.Job) error {
	const findPackages = `import os, sysconfig; print(os.path.relpath(sysconfig.get_path("purelib")))`
	packages, err := job.Run(ctx, job.Dir, python(job.Dir), "-I", "-c", findPackages)
	if err != nil {
		return err
	}
	own := filepath.Join(job.Dir, strings.TrimSpace(packages))
	pinned, err := filepath.Rel(own, filepath.Join(job.Pinned, strings.TrimSpace(packages)))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(own, "pinned.pth"), []byte(pinned+"\n"), 0o600)
}

// releases asks pip, which leaves out what is yanked or does not run on this interpreter.
func releases(ctx context.Context, job runtimes.Job) ([]string, error) {
	output, err := job.Run(ctx, job.Dir, python(job.Pinned),
		"-I", "-m", "pip", "index", "versions", "--disable-pip-version-check", "--no-input", job.Package)
	_, rest, _ := strings.Cut(output, "Available versions:") // It has JSON only from pip 25.1 on.
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(strings.ReplaceAll(line, ",", " ")), err
}
