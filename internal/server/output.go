package server

import (
	"fmt"
	"strings"
	"sync"
)

// WithOutput adds a server's last output, if any, to an error.
func WithOutput(err error, output string) error {
	if output == "" {
		return err
	}
	return fmt.Errorf("%w; its last output:\n    %s", err, strings.ReplaceAll(output, "\n", "\n    "))
}

// tail keeps the end of a process's output.
type tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

const tailSize = 4 << 10

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > tailSize {
		t.data, t.cut = t.data[len(t.data)-tailSize:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.data)
	if t.cut { // half a word could be half a secret, which no scrubber would know
		text = text[strings.IndexAny(text, " \n")+1:]
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "?"))
}
