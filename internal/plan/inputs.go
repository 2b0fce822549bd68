package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// inputsFile is the content of a file of inputs. The steps that name it share it.
type inputsFile struct {
	inputs  []json.RawMessage
	hash    string
	largest InputSize
}

// inputsFiles reads each file once, and holds all of them together to the machine's memory.
type inputsFiles struct {
	byPath map[string]inputsFile
	bytes  int
}

// inputsShare is the part of the machine's memory that a plan's files of inputs may take. The collector doubles it.
const inputsShare = 0.25

func (f *inputsFiles) read(path string) (file inputsFile, err error) {
	if known, ok := f.byPath[path]; ok {
		return known, nil
	}
	if file.inputs, file.hash, err = readInputs(path); err != nil {
		return file, err
	}
	for _, input := range file.inputs {
		f.bytes += len(input) + int(unsafe.Sizeof(input))
	}
	if limit := thisMachine().memory * inputsShare; float64(f.bytes) > limit {
		return file, fmt.Errorf("with %s, the inputs are over the limit of %s, a quarter of this machine's memory",
			path, humanize.IBytes(uint64(limit)))
	}
	if f.byPath == nil {
		f.byPath = map[string]inputsFile{}
	}
	file.largest = largestOf(file.inputs...)
	f.byPath[path] = file
	return file, nil
}

// InputSize bounds some inputs: the most bytes in one, and the most places for the job's text.
type InputSize struct{ Bytes, Texts int }

func largestOf(inputs ...json.RawMessage) (size InputSize) {
	for _, input := range inputs {
		size = InputSize{max(size.Bytes, len(input)), max(size.Texts, bytes.Count(input, []byte("{{text}}")))}
	}
	return size
}

func (s InputSize) with(payload int) int { return s.Bytes + s.Texts*payload }

// readInputs reads a file with one JSON value on each line. The values are
// compacted, so that the file's layout does not count as the protocol's bytes.
func readInputs(path string) (inputs []json.RawMessage, hash string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, textDecoder()), maxInputsSize+1))
	if err != nil {
		return nil, "", err
	}
	if len(data) > maxInputsSize {
		return nil, "", fmt.Errorf("%s is larger than the limit of 64 MiB", path)
	}
	// All inputs lie in one buffer, which never has to grow.
	compacted, number := bytes.NewBuffer(make([]byte, 0, len(data))), 0
	for line := range bytes.Lines(data) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		start := compacted.Len()
		if err := cmp.Or(checkInputLine(line, len(inputs)),
			explainJSON(line, json.Compact(compacted, line))); err != nil {
			return nil, "", fmt.Errorf("%s:%d: %w", path, number, err)
		}
		inputs = append(inputs, slices.Clip(compacted.Bytes()[start:]))
	}
	if len(inputs) == 0 {
		return nil, "", fmt.Errorf("%s is empty", path)
	}
	return inputs, fmt.Sprintf("%.8x", sha256.Sum256(compacted.Bytes())), nil
}

// textDecoder reads UTF-8, or UTF-16 after its byte order mark. It gives U+FFFD for anything else.
func textDecoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

func checkInputLine(line []byte, before int) error {
	switch {
	case before >= maxInputs:
		return errors.New("the file has more than the limit of 1,000,000 inputs")
	case len(line) > maxPayload:
		return errors.New("the line is longer than the limit of 16 MiB")
	case bytes.ContainsAny(line, "\x00\uFFFD"):
		return errors.New("this is not UTF-8 text; save the file as UTF-8")
	case bytes.Contains(line, []byte("{{")):
		return checkAllPlaceholders(string(line), inputPlaceholders)
	}
	return nil
}

// explainJSON says what is wrong with a line, without quoting it.
func explainJSON(line []byte, err error) error {
	switch {
	case err == nil:
		return nil
	case bytes.ContainsRune(line, '\r'):
		return errors.New("the lines end in a carriage return alone; save the file with LF or CRLF line endings")
	case bytes.HasSuffix(line, []byte(",")) || bytes.HasSuffix(line, []byte("{")) || bytes.HasSuffix(line, []byte("[")):
		return errors.New("each line must be one whole JSON value, with no comma after it; " +
			"jq -c '.[]' turns an array into that")
	}
	return fmt.Errorf("each line must be one JSON value: %w", err)
}
