package pace

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// SeqPlaceholder stands for a number that never repeats in a run.
const SeqPlaceholder = "{{seq}}"

// serial starts at the time in microseconds, and no process makes a call in every
// microsecond. So a resumed run starts above all numbers that were used before,
// even if it was killed and stored none of them.
var serial atomic.Int64

func init() { serial.Store(time.Now().UnixMicro()) }

// nextSerial returns a new number. Each of several drivers ends its numbers with its own index.
func (s Share) nextSerial() string {
	if s.Count > 1 {
		return fmt.Sprintf("%d%04d", serial.Add(1), s.Index)
	}
	return strconv.FormatInt(serial.Add(1), 10)
}

// Numbered returns the target with one new number in place of each {{seq}} in its Call and its Expect.
func (t Target) Numbered() Target {
	if t.Call == nil || !bytes.Contains(t.Call.Input, []byte(SeqPlaceholder)) &&
		!strings.Contains(t.Call.Target, SeqPlaceholder) && !strings.Contains(t.Expect, SeqPlaceholder) {
		return t
	}
	number := t.Share.nextSerial()
	call := *t.Call
	call.Target = strings.ReplaceAll(call.Target, SeqPlaceholder, number)
	if t.Call.Input != nil {
		call.Input = bytes.ReplaceAll(t.Call.Input, []byte(SeqPlaceholder), []byte(number))
	}
	t.Call, t.Expect = &call, strings.ReplaceAll(t.Expect, SeqPlaceholder, number)
	return t
}
