package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// meters is a block's JSON file. It is written after the samples, so its
// presence says that the block is whole.
type meters struct {
	Block
	// Rows and Checksum, the CRC-32 of the uncompressed CSV, tell a samples file that was cut,
	// edited or swapped. Run is the header's Started. Older runs have only Rows.
	Rows     int       `json:"rows"`
	Checksum *uint32   `json:"checksum,omitempty"`
	Run      time.Time `json:"run,omitzero"`
}

// dropSamples leaves the samples to their own file.
func (m *meters) dropSamples() {
	m.Parts = slices.Clone(m.Parts)
	for i := range m.Parts {
		m.Parts[i].Samples = nil
	}
}

func (k Key) name() string { return fmt.Sprintf("r%03d-c%03d", k.Round, k.Condition) }

func (r *Run) metersPath(key Key) string {
	return filepath.Join(r.Dir, metersDir, key.name()+".json")
}

func (r *Run) samplesPath(key Key) string {
	return filepath.Join(r.Dir, samplesDir, key.name()+".csv.gz")
}

func (b Block) rows() int {
	rows := 0
	for _, part := range b.Parts {
		for _, sample := range part.Samples {
			rows += 1 + len(sample.Steps())
		}
	}
	return rows
}

// Add stores a block that the run does not have yet.
func (r *Run) Add(block Block) error {
	at, found := slices.BinarySearchFunc(r.Keys, block.Key, compareKeys)
	if found {
		return fmt.Errorf("%s is already stored", r.metersPath(block.Key))
	}
	if r.Dir == "" {
		r.Keys = slices.Insert(r.Keys, at, block.Key)
		return nil
	}
	stored := &meters{Block: block, Rows: block.rows(), Run: r.Header.Started}
	if err := WriteFile(r.samplesPath(block.Key), stored.writeSamples); err != nil {
		return err
	}
	stored.dropSamples()
	if err := writeJSON(r.metersPath(block.Key), stored); err != nil {
		_ = os.Remove(r.samplesPath(block.Key)) // of no use alone
		return err
	}
	r.Keys = slices.Insert(r.Keys, at, block.Key)
	return nil
}

// Block reads a block with its samples.
func (r *Run) Block(key Key) (Block, error) {
	stored, err := r.readMeters(key)
	if err != nil {
		return Block{}, r.damagedBlock(r.metersPath(key), key, err)
	}
	if err := r.readSamples(&stored); err != nil {
		return Block{}, r.damagedBlock(r.samplesPath(key), key, err)
	}
	return stored.Block, nil
}

func (r *Run) damagedBlock(path string, key Key, cause error) error {
	return fmt.Errorf("%w; delete %s to open the rest of the run, and --resume measures that part again",
		damaged(path, cause), r.metersPath(key))
}

func (r *Run) readMeters(key Key) (meters, error) {
	var stored meters
	data, err := os.ReadFile(r.metersPath(key))
	if err != nil {
		return stored, err
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return stored, err
	}
	stored.dropSamples()
	return stored, stored.check(&r.Header, key)
}

func (r *Run) readSamples(stored *meters) error {
	file, err := os.Open(r.samplesPath(stored.Key))
	if err != nil {
		return err
	}
	defer file.Close()
	checksum, err := stored.readSamples(file)
	if err != nil {
		return err
	}
	if rows := stored.rows(); rows != stored.Rows {
		return fmt.Errorf("it has %d samples instead of %d", rows, stored.Rows)
	}
	if stored.Checksum != nil && *stored.Checksum != checksum {
		return errors.New("it was edited, or comes from another run")
	}
	return nil
}
