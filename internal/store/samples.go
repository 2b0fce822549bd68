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

// A row is an operation if its step is zero. The rows of a script's steps follow that of their pass.
var sampleColumns = []string{
	"round", "condition", "arm", "outcome",
	"window", "seq", "due_ns", "sent_ns", "done_ns", "wait_ns", "first_event_ns", "work_ns",
	"untimed_ns", "step", "call",
}

// The columns from firstNumber on are whole numbers, up to the call.
const (
	armColumn     = 2
	outcomeColumn = 3
	firstNumber   = 4
	numberColumns = 10
	callColumn    = firstNumber + numberColumns
	// Format 1 has only the first columns.
	format1Columns = 12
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
	write := func(part *Part, s measure.Sample, step int) {
		row[armColumn], row[outcomeColumn], row[callColumn] = part.Arm, s.Outcome, s.Call()
		numbers := [numberColumns]int64{
			int64(part.Window), int64(s.Seq), int64(s.Due), int64(s.Sent), int64(s.Done), int64(s.Wait),
			int64(s.FirstEvent), int64(s.Work), int64(s.Untimed()), int64(step),
		}
		for i, number := range numbers {
			row[firstNumber+i] = strconv.FormatInt(number, 10)
		}
		_ = table.Write(row) // table.Error keeps the first error
	}
	for i := range m.Parts {
		for _, sample := range m.Parts[i].Samples {
			write(&m.Parts[i], sample, 0)
			for number, step := range sample.Steps() {
				write(&m.Parts[i], step, number+1)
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
	head, err := table.Read()
	if err != nil || !slices.Equal(head, sampleColumns) && !slices.Equal(head, sampleColumns[:format1Columns]) {
		return 0, cmp.Or(err, errors.New("its first line does not name the columns of samples"))
	}
	names := map[string]*measure.Detail{}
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
		for i := range min(numberColumns, len(row)-firstNumber) {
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
		if len(row) > callColumn && row[callColumn] != "" {
			if sample.Detail = names[row[callColumn]]; sample.Detail == nil {
				sample.Detail = &measure.Detail{Call: strings.Clone(row[callColumn])}
				names[sample.Call()] = sample.Detail
			}
		} else if n[8] != 0 {
			sample.Detail = &measure.Detail{Untimed: n[8]}
		}
		if err := cmp.Or(checkSample(sample), part.addSample(sample, int(n[9]))); err != nil {
			line, _ := table.FieldPos(0)
			return 0, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// addSample adds an operation or, if step is not zero, that step of the latest one.
func (p *Part) addSample(sample measure.Sample, step int) error {
	if step == 0 {
		p.Samples = append(p.Samples, sample)
		return nil
	}
	if len(p.Samples) > 0 {
		pass := &p.Samples[len(p.Samples)-1]
		if pass.Seq == sample.Seq && pass.Call() == "" && sample.Call() != "" && step == len(pass.Steps())+1 {
			pass.Detail = cmp.Or(pass.Detail, &measure.Detail{})
			pass.Detail.Steps = append(pass.Detail.Steps, sample)
			return nil
		}
	}
	return errors.New("it has a step that follows no pass")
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
