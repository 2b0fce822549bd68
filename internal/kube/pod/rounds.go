package pod

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"wirecost/internal/drive"
	"wirecost/internal/store"
)

// A plan with a precision or a time limit decides on its rounds as it goes. The leader decides for all drivers, from
// the merged blocks, so it keeps a copy of them. A resumed run first sends it the blocks that were measured before.

const (
	wholeDir    = ScratchDir + "/whole"
	earlierFile = ScratchDir + "/earlier"
)

// NeedsEarlierBlocks reports whether the leader waits for Receive before it measures.
func (s Spec) NeedsEarlierBlocks() bool { return s.Resume != nil && !s.Plan.Precision.IsZero() }

// WriteBlocks writes a run's blocks as Receive takes them.
func WriteBlocks(w io.Writer, folder *store.Run) error {
	for _, key := range folder.Keys {
		block, err := folder.Block(key)
		if err != nil {
			return err
		}
		entry, err := BlockEntry(block)
		if err == nil {
			err = json.NewEncoder(w).Encode(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Receive hands the leader in this pod the blocks that a resumed run already has.
func Receive(blocks io.Reader) error {
	return store.WriteFile(earlierFile, func(w io.Writer) error {
		_, err := io.Copy(w, blocks)
		return err
	})
}

// readBlocks adds to a run the count blocks that WriteBlocks wrote.
func readBlocks(r io.Reader, count int, run *store.Run) error {
	for decoder := json.NewDecoder(r); len(run.Keys) < count; {
		var entry Entry
		if err := decoder.Decode(&entry); err != nil {
			return fmt.Errorf("only %d of the run's %d earlier blocks arrived: %w", len(run.Keys), count, err)
		}
		block, err := entry.Block()
		if err == nil {
			err = run.Add(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepWhole starts the leader's copy of the merged blocks, if the run needs one.
func (d *driver) keepWhole(ctx context.Context) (err error) {
	if !d.barrier.leads() || d.share.Header.Plan.Precision.IsZero() {
		return nil
	}
	if d.whole, err = store.Create(wholeDir, d.share.Header); err != nil || !d.spec.NeedsEarlierBlocks() {
		return err
	}
	var file *os.File
	if err := retry(ctx, func() (err error) { file, err = os.Open(earlierFile); return err }); err != nil {
		return err
	}
	defer file.Close()
	return readBlocks(file, len(d.spec.Resume.Keys), d.whole)
}

// onWhole applies a rule to the merged blocks, in place of the leader's own share of them.
func (d *driver) onWhole(rule drive.StopRule) drive.StopRule {
	return func(share *store.Run) ([]int, int, error) {
		if d.whole == nil {
			return nil, 0, nil
		}
		d.whole.Header = share.Header
		return rule(d.whole)
	}
}

// roundDecision says whether the next round is measured, and how many rounds the conditions are now to have.
type roundDecision struct {
	Allowed    bool
	LastRounds []int
}

// agree lets the leader alone decide on the next round, and gives every driver its decision.
func (d *driver) agree(decide func() (bool, error)) (bool, error) {
	header := &d.share.Header
	decision, err := onLeader(d.ctx, d.barrier, "round", func() (roundDecision, error) {
		allowed, err := decide()
		// A new run's header is not whole until its servers have started.
		if err == nil && len(d.share.Keys) > 0 {
			err = d.publishHeader()
		}
		return roundDecision{allowed, header.LastRounds}, err
	})
	if err != nil {
		return false, err
	}
	header.LastRounds = decision.LastRounds
	return decision.Allowed, nil
}
