package pod

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"wirecost/internal/drive"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// The leader appends all that happens to a journal, one Entry a line. Whoever
// reads it from the start, during the run or after it, gets the whole run.
const (
	journalFile = ScratchDir + "/journal"
	// closedFile appears when the journal has its last line.
	closedFile = ScratchDir + "/journal.closed"
)

// Entry is a line of the journal. One field is set.
type Entry struct {
	Header   *store.Header   `json:"header,omitempty"`
	Upcoming *drive.Upcoming `json:"step,omitempty"`
	// Zipped holds a block.
	Zipped []byte `json:"block,omitempty"`
	End    *End   `json:"end,omitempty"`
}

// End says how a run ended.
type End struct {
	// Message is why the run stopped early, or empty.
	Message string `json:"message,omitempty"`
	// Invalid says that the cause is a mistake in the plan.
	Invalid bool `json:"invalid,omitempty"`
}

// Deleted is the error of a driver that was told to stop, and lost is that of one that vanished.
const (
	Deleted = "the driver's pod was deleted"
	lost    = "was lost"
)

// DriverLost reports whether the run ended because a driver's pod did.
func (e End) DriverLost() bool {
	return strings.HasSuffix(e.Message, Deleted) || strings.HasSuffix(e.Message, lost)
}

// Err is nil for a run that finished.
func (e End) Err() error {
	switch {
	case e.Message == "":
		return nil
	case e.Invalid:
		return plan.Invalid(errors.New(e.Message))
	}
	return errors.New(e.Message)
}

// BlockEntry returns the entry that holds a block.
func BlockEntry(block store.Block) (Entry, error) {
	var zipped bytes.Buffer
	writer, err := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	if err != nil {
		return Entry{}, err
	}
	err = cmp.Or(json.NewEncoder(writer).Encode(block), writer.Close())
	return Entry{Zipped: zipped.Bytes()}, err
}

// Block returns the block in Zipped.
func (e Entry) Block() (block store.Block, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(e.Zipped))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&block)
	}
	return block, err
}

// Tail copies the journal from an offset on: what is there now or, with follow, up to its end.
func Tail(ctx context.Context, w io.Writer, offset int64, follow bool) error {
	// The reader may come before the driver has begun.
	file, err := os.OpenFile(journalFile, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	for {
		_, notClosed := os.Stat(closedFile)
		if _, err := io.Copy(w, file); err != nil || notClosed == nil || !follow {
			return err
		}
		if err := clock.Pause(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
