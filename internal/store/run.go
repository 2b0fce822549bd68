package store

import (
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
	samplesDir = "samples"
	metersDir  = "meters"
)

// Run is an open run folder. It is not safe for concurrent use.
type Run struct {
	Dir    string
	Header Header
	// Keys names the stored blocks, by round and then by condition.
	Keys []Key
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._]+`)

// DefaultDir names the folder of a run for which none was given.
func DefaultDir(planName string, started time.Time) string {
	name := []rune(unsafeInName.ReplaceAllString(planName, "-"))
	return filepath.Join("results", started.UTC().Format("20060102T150405Z")+"-"+string(name[:min(len(name), 50)]))
}

// CheckFree refuses a folder in which a new run would replace something.
func CheckFree(dir string) error {
	for _, name := range []string{HeaderFile, ReportFile, samplesDir, metersDir} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return plan.Invalid(fmt.Errorf(
				"%s already holds %s, and a run is never overwritten: choose another --out, "+
					"or finish that run with --resume", dir, name))
		}
	}
	return nil
}

// Create starts a run in dir, which it makes if need be.
func Create(dir string, header Header) (*Run, error) {
	if err := CheckFree(dir); err != nil {
		return nil, err
	}
	// Mkdir fails if it exists, so of two runs that race for a folder only one gets it.
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.Mkdir(filepath.Join(dir, metersDir), 0o777)); err != nil {
		return nil, fmt.Errorf("cannot make the run folder: %w", err)
	}
	header.Format = Format
	run := &Run{Dir: dir, Header: header}
	return run, run.SaveHeader()
}

// DiscardIfEmpty removes a run that measured nothing, so that its folder can be used again.
func (r *Run) DiscardIfEmpty() {
	if len(r.Keys) == 0 {
		for _, name := range []string{HeaderFile, metersDir, samplesDir, ""} {
			_ = os.Remove(filepath.Join(r.Dir, name)) // a folder that holds anything else stays
		}
	}
}

// SaveHeader stores the Header as it is now.
func (r *Run) SaveHeader() error {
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
		if key.Round < 1 || key.Round > run.Header.Plan.Rounds || key.Condition < 0 ||
			key.Condition >= len(run.Header.Plan.Conditions) {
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
	if err := json.Unmarshal(data, &r.Header); err != nil {
		return damaged(path, err)
	}
	if err := r.Header.check(); err != nil {
		return damaged(path, err)
	}
	return nil
}

func (h *Header) check() error {
	switch {
	case h.Format < 1:
		return errors.New("it names no format")
	case h.Plan.Rounds < 1 || len(h.Plan.Arms) == 0 || len(h.Plan.Conditions) == 0:
		return errors.New("its plan lacks rounds, arms or conditions")
	case len(h.Servers) != len(h.Plan.Arms):
		return errors.New("its servers do not match its arms")
	}
	for _, cell := range h.Cells {
		if cell.Condition < 0 || cell.Condition >= len(h.Plan.Conditions) || !h.hasArm(cell.Arm) {
			return fmt.Errorf("its plan has no condition %d with the arm %q", cell.Condition, cell.Arm)
		}
	}
	return nil
}

func (h *Header) hasArm(name string) bool {
	return slices.ContainsFunc(h.Servers, func(server Server) bool { return server.Arm == name })
}

// Has reports whether a block is stored.
func (r *Run) Has(key Key) bool {
	_, found := slices.BinarySearchFunc(r.Keys, key, compareKeys)
	return found
}

// Missing returns the conditions of a round that some arm can do and that are not stored.
func (r *Run) Missing(round int) []int {
	var missing []int
	for _, cell := range r.Header.Cells {
		if cell.Skip == "" && !r.Has(Key{round, cell.Condition}) {
			missing = append(missing, cell.Condition)
		}
	}
	return slices.Compact(missing)
}

// Complete reports whether every round has all its blocks.
func (r *Run) Complete() bool {
	for round := 1; round <= r.Header.Plan.Rounds; round++ {
		if len(r.Missing(round)) > 0 {
			return false
		}
	}
	return true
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
