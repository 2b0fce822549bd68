package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wirecost/internal/drive"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func journalOf(t *testing.T, blocks ...store.Block) []byte {
	t.Helper()
	p, _, err := plan.Parse(registry.Protocols(), "plan.yaml", []byte("{rounds: 2, control: false, arms: [http]}"),
		plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	header := drive.NewHeader(registry.Protocols(), p, nil)
	header.Cluster = &store.Cluster{ServerNodes: map[string][]string{"http": {"node1"}}}
	entries := []pod.Entry{{Header: &header}}
	for _, block := range blocks {
		entry, err := pod.BlockEntry(block)
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	var journal bytes.Buffer
	for _, entry := range append(entries, pod.Entry{End: &pod.End{}}) {
		if err := json.NewEncoder(&journal).Encode(entry); err != nil {
			t.Fatal(err)
		}
	}
	return journal.Bytes()
}

func TestCollectorFollowsTheNumberOfRounds(t *testing.T) {
	var lines [][]byte
	for round := 1; round <= 3; round++ {
		block := store.Block{Key: store.Key{Round: round}, Parts: []store.Part{{Arm: "http"}}}
		lines = append(lines, slices.Collect(bytes.Lines(journalOf(t, block)))...)
	}
	header, dir := lines[0], t.TempDir()
	withRounds := func(n string) []byte {
		return bytes.Replace(header, []byte(`"warnings":`), []byte(`"last_rounds":[`+n+`],"warnings":`), 1)
	}
	// The driver plans two rounds, adds two, and has time for only one of those.
	journal := [][]byte{header, lines[1], lines[4], withRounds("4"), lines[7], withRounds("3")}
	// The second collector is a fetch that is interrupted at its first line.
	for _, count := range []int{len(journal), 1} {
		if _, err := (&Collector{Dir: dir}).Write(bytes.Join(journal[:count], nil)); err != nil {
			t.Fatal(err)
		}
		if run, err := store.Open(dir); err != nil || run.Header.Rounds() != 3 || !run.Complete() {
			t.Fatalf("after %d lines: %+v, %v", count, run, err)
		}
	}
}

func TestCollectorSurvivesBrokenStreamsAndRepeats(t *testing.T) {
	parts := []store.Part{{Arm: "http", Samples: []measure.Sample{{Done: 5, Outcome: measure.OK}}}}
	last := store.Block{Key: store.Key{Round: 2}, Parts: parts}
	journal, dir := journalOf(t, store.Block{Key: store.Key{Round: 1}, Parts: parts}, last), t.TempDir()

	// The second collector finds the first one's folder, as fetch does after a closed terminal.
	for range 2 {
		c := &Collector{Dir: dir}
		for cut := 0; c.End == nil; cut = min(cut+97, len(journal)) {
			for piece := range slices.Chunk(journal[c.rewind():cut], 13) {
				if _, err := c.Write(piece); err != nil {
					t.Fatal(err)
				}
			}
		}
		got, err := c.Folder.Block(last.Key)
		if diff := cmp.Diff(last, got); diff != "" || err != nil || !c.Folder.Complete() {
			t.Error(diff, err, c.Folder.Keys)
		}
	}

	another := bytes.Replace(journal, []byte(`"started":"2`), []byte(`"started":"1`), 1)
	if _, err := (&Collector{Dir: dir}).Write(another); err == nil {
		t.Error("another run was written into the folder")
	}
}

func TestCollectorRefusesTheImageOfAnotherRelease(t *testing.T) {
	older := bytes.Replace(journalOf(t), fmt.Appendf(nil, `"format":%d`, store.Format), []byte(`"format":2`), 1)
	c := &Collector{Dir: t.TempDir()}
	if _, err := c.Write(older); err == nil || !strings.Contains(err.Error(), "bench kube image") || c.Folder != nil {
		t.Errorf("got %v, and the folder %v", err, c.Folder)
	}
}
