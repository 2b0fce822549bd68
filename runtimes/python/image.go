package python

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/runtimes"
)

// porter puts the packages beside main.py, where Python finds them without a virtual environment.
var porter = &runtimes.Porter{Port: port, Command: startPorted}

// startPorted keeps out the image's own packages. Python compiles each module on first use, and keeps that in scratch.
func startPorted(target runtimes.Platform, dir, scratch string) []string {
	return []string{target.Interpreter, "-E", "-S", "-X", "pycache_prefix=" + path.Join(scratch, "pycache"),
		path.Join(dir, "main.py")}
}

// port copies the packages that are pure Python, and downloads the same versions of the others for the target.
func port(ctx context.Context, job runtimes.Job, from string, target runtimes.Platform) error {
	if target.Version == "" {
		return fmt.Errorf("the image does not tell the version of %s; that must be a link to a file such as "+
			"python3.12, or the image must set PYTHON_VERSION", target.Interpreter)
	}
	packages, err := installedPackages(job.Pinned, from)
	if err != nil {
		return err
	}
	args := []string{"-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input", "--no-user",
		"--no-compile", "--no-deps", "--only-binary=:all:", "--prefix=", "--target", job.Dir,
		"--implementation", "cp", "--python-version", target.Version}
	for _, platform := range platforms(target) {
		args = append(args, "--platform", platform)
	}
	var pure []string
	for _, info := range packages {
		wheel, err := os.ReadFile(filepath.Join(info, "WHEEL"))
		if err != nil {
			return err
		}
		if strings.Contains(string(wheel), "-none-any") {
			pure = append(pure, info)
		} else {
			args = append(args, strings.Replace(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-", "==", 1))
		}
	}
	job.Progress("downloading the packages with native code for Python " + target.Version + " on " + target.Arch)
	if _, err := job.Run(ctx, job.Dir, python(job.Pinned), args...); err != nil {
		return err
	}
	for _, info := range pure {
		if err := copyPackage(info, job.Dir); err != nil {
			return err
		}
	}
	// The scripts in bin name an interpreter on this machine.
	return os.RemoveAll(filepath.Join(job.Dir, "bin"))
}

// installedPackages returns the dist-info folder of each package. A later installation's replaces an earlier one's.
func installedPackages(installations ...string) ([]string, error) {
	byName := map[string]string{}
	for _, dir := range installations {
		for _, info := range findInstalled(os.DirFS(dir), "*.dist-info") {
			name, _, _ := strings.Cut(path.Base(info), "-")
			byName[strings.ToLower(name)] = filepath.Join(dir, filepath.FromSlash(info))
		}
	}
	delete(byName, "pip")
	delete(byName, "setuptools")
	if len(byName) == 0 {
		return nil, errors.New("the installation holds no packages")
	}
	return slices.Sorted(maps.Values(byName)), nil
}

// platforms lists the kinds of wheel that run on a target, the newest first.
func platforms(target runtimes.Platform) []string {
	machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[target.Arch]
	if target.Glibc == 0 {
		return []string{"musllinux_1_2_" + machine, "musllinux_1_1_" + machine}
	}
	const oldestGlibc = 17 // The same as manylinux2014, from which pip goes back further by itself.
	var all []string
	for minor := target.Glibc; minor >= oldestGlibc; minor-- {
		all = append(all, fmt.Sprintf("manylinux_2_%d_%s", minor, machine))
	}
	return append(all, "manylinux2014_"+machine)
}

// copyPackage copies the files that a package's dist-info folder lists, apart from scripts and compiled modules.
func copyPackage(info, to string) error {
	record, err := os.ReadFile(filepath.Join(info, "RECORD"))
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(bytes.NewReader(record)).ReadAll()
	if err != nil {
		return err
	}
	for _, row := range rows {
		file := filepath.FromSlash(row[0])
		if !filepath.IsLocal(file) || filepath.Ext(file) == ".pyc" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(filepath.Dir(info), file))
		if err == nil {
			err = os.MkdirAll(filepath.Join(to, filepath.Dir(file)), 0o700)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(to, file), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
