package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"wirecost/internal/plan"
)

// The entries of a run folder.
const (
	HeaderFile = "run.json"
	ReportFile = "report.html"
	// BisectFile and ProfileFile hold the results that are not runs. Each has a ReportFile beside it.
	BisectFile  = "bisect.json"
	ProfileFile = "profile.json"
	samplesDir  = "samples"
	metersDir   = "meters"
)

// Run is an open run folder. It is not safe for concurrent use.
type Run struct {
	// Dir is empty for a run that keeps its header and keys in memory, and no block.
	Dir    string `json:"-"`
	Header Header `json:"header"`
	// Keys names the stored blocks, by round and then by condition.
	Keys []Key `json:"keys"`
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._]+`)

// DefaultDir names the folder of a run for which none was given.
func DefaultDir(planName string, started time.Time) string {
	name := []rune(unsafeInName.ReplaceAllString(planName, "-"))
	return filepath.Join("results", started.UTC().Format("20060102T150405Z")+"-"+string(name[:min(len(name), 50)]))
}

// IsResult reports whether bench made a folder, for a run, a bisection or a profile.
func IsResult(files fs.FS, dir string) bool {
	has := func(name string) bool {
		_, err := fs.Stat(files, dir+"/"+name)
		return err == nil
	}
	return has(HeaderFile) && (has(lockFile) || has(samplesDir)) ||
		has(ReportFile) && (has(BisectFile) || has(ProfileFile))
}

// CheckFree refuses a folder in which a new run would replace something.
func CheckFree(dir string) error {
	for _, name := range []string{HeaderFile, ReportFile, samplesDir, metersDir} {
		path := filepath.Join(dir, name)
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			continue // left by a run that could not even store its header
		}
		if _, err := os.Lstat(path); err == nil {
			return plan.Invalid(fmt.Errorf("%s already holds %s, and a run is never overwritten: "+
				"choose another --out, or finish that run with --resume", dir, name))
		}
	}
	return nil
}

// Create starts a run in dir, which it makes if need be. No other process can
// write there while this one lives. If it fails, it leaves nothing behind.
func Create(dir string, header Header) (*Run, error) {
	if err := CheckFree(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the run folder: %w", err)
	}
	// Another run may have taken the folder between the first look and the lock.
	if err := cmp.Or(lock(dir), CheckFree(dir)); err != nil {
		return nil, err
	}
	header.Format = Format
	run := &Run{Dir: dir, Header: header}
	if err := run.SaveHeader(); err != nil {
		run.DiscardIfEmpty()
		return nil, err
	}
	return run, nil
}

// Reopen opens a run in order to add to it. No other process can write there while this one lives.
func Reopen(dir string) (*Run, error) {
	// The first look keeps a lock file out of a folder that holds no run.
	if _, err := Open(dir); err != nil {
		return nil, err
	}
	if err := lock(dir); err != nil {
		return nil, err
	}
	return Open(dir)
}

// DiscardIfEmpty removes a run that measured nothing, so that its folder can be used again.
func (r *Run) DiscardIfEmpty() {
	if len(r.Keys) > 0 || r.Dir == "" {
		return
	}
	for _, name := range []string{HeaderFile, metersDir, samplesDir} {
		_ = os.Remove(filepath.Join(r.Dir, name))
	}
	unlock(r.Dir)
	_ = os.Remove(r.Dir) // a folder that holds anything else stays
}

// SaveHeader stores the Header as it is now.
func (r *Run) SaveHeader() error {
	if r.Dir == "" {
		return nil
	}
	return writeJSON(filepath.Join(r.Dir, HeaderFile), r.Header)
}

// Open reads a run's header and finds its blocks.
func Open(dir string) (*Run, error) {
	run := &Run{Dir: dir}
	if err := run.readHeader(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(dir, metersDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // git and zip drop empty folders
		return nil, err
	}
	for _, entry := range entries {
		var key Key
		if _, err := fmt.Sscanf(entry.Name(), "r%d-c%d.json", &key.Round, &key.Condition); err != nil ||
			entry.Name() != key.name()+".json" {
			continue
		}
		if key.Condition < 0 || key.Condition >= len(run.Header.Plan.Conditions) ||
			key.Round < 1 || key.Round > run.Header.LastRound(key.Condition) {
			return nil, damaged(run.metersPath(key), errors.New("the plan has no such round and condition"))
		}
		run.Keys = append(run.Keys, key)
	}
	slices.SortFunc(run.Keys, compareKeys)
	return run, nil
}

func (r *Run) readHeader() error {
	path := filepath.Join(r.Dir, HeaderFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s is not a run folder: %w", r.Dir, err)
	}
	// The version is read alone first: a newer format may not fit Header at all.
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &version); err != nil {
		return damaged(path, err)
	}
	if version.Format > Format {
		return fmt.Errorf("%s has format %d, and this bench reads up to format %d: use a newer bench", path,
			version.Format, Format)
	}
	// An input is JSON too, and would be sent with the file's indentation.
	var compact bytes.Buffer
	if err := cmp.Or(json.Compact(&compact, data), json.Unmarshal(compact.Bytes(), &r.Header)); err != nil {
		return damaged(path, err)
	}
	if err := r.Header.check(); err != nil {
		return damaged(path, err)
	}
	r.Header.migrate()
	return nil
}

// Has reports whether a block is stored.
func (r *Run) Has(key Key) bool {
	_, found := slices.BinarySearchFunc(r.Keys, key, compareKeys)
	return found
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Round, b.Round), cmp.Compare(a.Condition, b.Condition))
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged: %w", path, cause)
}

func writeJSON(path string, value any) error {
	return WriteFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", " ")
		return encoder.Encode(value)
	})
}

// WriteFile gives path its new content whole, or leaves it as it was.
func WriteFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// The suffix keeps an unfinished file out of patterns such as *.csv.gz.
	partial := path + ".partial"
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	err = cmp.Or(write(file), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // the first error is the one to tell
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
