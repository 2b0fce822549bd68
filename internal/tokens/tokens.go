// Package tokens counts text as a model's input, with the vocabulary o200k_base.
//
// The vocabulary is part of the program, so counting needs no network. It is
// loaded by the first count, and a process that counts nothing pays nothing.
//
// Counting is far slower than a call, so a load is not counted as it runs. A
// Sample notes the size of every result and keeps a few of them. Once the clock
// has stopped, their tokens per byte give the tokens of all.
package tokens

import (
	"math/rand/v2"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

// Encoding names the vocabulary.
const Encoding = "o200k_base"

var encoder = sync.OnceValue(codec.NewO200kBase)

// Count returns the exact number of tokens in a text.
func Count(text string) int {
	if text == "" {
		return 0
	}
	count, _ := encoder().Count(text) // only a strict mode or a time limit fails, and neither is set
	return count
}

const (
	// sampleSize is how many texts a Sample keeps.
	sampleSize = 16
	// Of a text longer than maxKept bytes, it keeps this many evenly spaced pieces.
	maxKept, pieces = 16 << 10, 8
)

// Sample estimates the tokens of many texts in bounded memory and time. It is exact for
// up to 16 texts of up to 16 KiB. The zero value is ready; one goroutine uses it at a time.
type Sample struct {
	// Media says that some result was no text, so that Total is not the whole.
	Media bool

	texts, bytes int64
	kept         []entry
	// random is seeded alike in every Sample, so that the same texts give the same estimate.
	random rand.PCG
}

// entry is one result that is kept, with an excerpt of each of its forms.
type entry struct {
	forms []excerpt
	size  int
}

// excerpt stands for a text of some size.
type excerpt struct {
	text string
	size int
}

// Add notes a text. Every text has the same chance of being among those kept.
func (s *Sample) Add(text string) { s.AddLargest(len(text), func() []string { return []string{text} }) }

// AddLargest notes a result that has several forms, of which the one with the most tokens
// counts. Size is that of all forms, which are asked for only if the result is kept.
func (s *Sample) AddLargest(size int, forms func() []string) {
	if size == 0 {
		return // it would only take the place of a text that has tokens
	}
	s.texts++
	s.bytes += int64(size)
	place := uint64(len(s.kept))
	if place < sampleSize {
		s.kept = append(s.kept, entry{})
	} else if place = s.random.Uint64() % uint64(s.texts); place >= sampleSize {
		return
	}
	s.kept[place] = entry{size: size}
	for _, form := range forms() {
		if s.Media = s.Media || !utf8.ValidString(form); form != "" {
			s.kept[place].forms = append(s.kept[place].forms, excerptOf(form))
		}
	}
}

func excerptOf(text string) excerpt {
	if len(text) <= maxKept {
		return excerpt{text, len(text)}
	}
	const length = maxKept / pieces
	var kept strings.Builder
	for i := range pieces {
		start := (len(text) - length) / (pieces - 1) * i
		kept.WriteString(text[start : start+length])
	}
	return excerpt{kept.String(), len(text)}
}

// Total returns the tokens of all the texts that were added.
func (s *Sample) Total() float64 {
	var tokens, bytes float64
	counted := map[string]int{}
	for _, kept := range s.kept {
		most := 0.0
		for _, form := range kept.forms {
			if counted[form.text] == 0 {
				counted[form.text] = Count(form.text)
			}
			most = max(most, float64(counted[form.text])*float64(form.size)/float64(len(form.text)))
		}
		tokens += most
		bytes += float64(kept.size)
	}
	if bytes == 0 {
		return 0
	}
	return tokens * float64(s.bytes) / bytes
}
