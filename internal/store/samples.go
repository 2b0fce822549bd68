package store

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/klauspost/compress/gzip"

	"wirecost/internal/store/measure"
)

var sampleColumns = []string{
	"round", "condition", "arm", "outcome",
	"window", "seq", "due_ns", "sent_ns", "done_ns", "wait_ns", "first_event_ns", "work_ns",
}

// The columns from firstNumber on are whole numbers.
const (
	armColumn     = 2
	outcomeColumn = 3
	firstNumber   = 4
	numberColumns = 8
)

// writeSamples also sets the Checksum.
func (m *meters) writeSamples(w io.Writer) error {
	// The fastest level: the driver's CPU is worth more than a tenth of the size.
	zipped, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	checksum := crc32.NewIEEE()
	table := csv.NewWriter(io.MultiWriter(zipped, checksum))
	if err := table.Write(sampleColumns); err != nil {
		return err
	}
	row := make([]string, len(sampleColumns))
	row[0], row[1] = strconv.Itoa(m.Round), strconv.Itoa(m.Condition)
	for _, part := range m.Parts {
		for _, s := range part.Samples {
			row[armColumn], row[outcomeColumn] = part.Arm, s.Outcome
			numbers := [numberColumns]int64{
				int64(part.Window), int64(s.Seq), int64(s.Due), int64(s.Sent), int64(s.Done), int64(s.Wait),
				int64(s.FirstEvent), int64(s.Work),
			}
			for i, number := range numbers {
				row[firstNumber+i] = strconv.FormatInt(number, 10)
			}
			if err := table.Write(row); err != nil {
				return err
			}
		}
	}
	table.Flush()
	m.Checksum = new(checksum.Sum32())
	return cmp.Or(table.Error(), zipped.Close())
}

// readSamples adds each row to the part that it belongs to, and returns the checksum of the rows.
func (m *meters) readSamples(r io.Reader) (uint32, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return 0, err
	}
	checksum := crc32.NewIEEE()
	round, condition := strconv.Itoa(m.Round), strconv.Itoa(m.Condition)
	table := csv.NewReader(io.TeeReader(zipped, checksum))
	table.ReuseRecord = true
	if head, err := table.Read(); err != nil || !slices.Equal(head, sampleColumns) {
		return 0, cmp.Or(err, errors.New("its first line does not name the columns of samples"))
	}
	for {
		row, err := table.Read()
		if errors.Is(err, io.EOF) {
			return checksum.Sum32(), nil
		}
		if err != nil {
			return 0, err
		}
		if row[0] != round || row[1] != condition {
			return 0, fmt.Errorf("it has a sample of round %.9q and condition %.9q; were two files swapped?", row[0],
				row[1])
		}
		var n [numberColumns]time.Duration
		for i := range n {
			number, err := strconv.ParseInt(row[firstNumber+i], 10, 64)
			if err != nil {
				return 0, err
			}
			n[i] = time.Duration(number)
		}
		part := findPart(m.Parts, row[armColumn], int(n[0]))
		if part == nil {
			return 0, fmt.Errorf("it has a sample of the arm %q in a window where that did not run", row[armColumn])
		}
		// A field shares the memory of its whole row, which a sample must not keep alive.
		outcome := measure.OK
		if row[outcomeColumn] != outcome {
			outcome = unique.Make(row[outcomeColumn]).Value()
		}
		sample := measure.Sample{
			Seq: int(n[1]), Due: n[2], Sent: n[3], Done: n[4], Wait: n[5], FirstEvent: n[6], Work: n[7],
			Outcome: outcome,
		}
		if err := checkSample(sample); err != nil {
			line, _ := table.FieldPos(0)
			return 0, fmt.Errorf("line %d: %w", line, err)
		}
		part.Samples = append(part.Samples, sample)
	}
}

func findPart(parts []Part, arm string, window int) *Part {
	for i := range parts {
		// A CSV reader turns CRLF inside a field into LF.
		if parts[i].Window == window && (parts[i].Arm == arm || strings.ReplaceAll(parts[i].Arm, "\r\n", "\n") == arm) {
			return &parts[i]
		}
	}
	return nil
}
