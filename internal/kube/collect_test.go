package kube

import (
	"bytes"
	"encoding/json"
	"slices"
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
