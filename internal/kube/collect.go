package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"wirecost/internal/drive"
	"wirecost/internal/kube/pod"
	"wirecost/internal/store"
)

// Collector is an io.Writer that turns a journal, written in pieces of any size, into a run folder.
type Collector struct {
	// Dir is unused so far, or holds a part of the same run.
	Dir string
	// Folder is nil until the first block comes, and End until the last line.
	Folder *store.Run
	End    *pod.End

	progress func(drive.Upcoming)

	mu sync.Mutex
	// offset counts the bytes of the whole lines that were taken.
	offset int64
	line   []byte
	err    error
	// warnings and nodes come from the cluster's API. They go into the header once there is one.
	warnings []string
	nodes    map[string][]string
}

// rewind forgets a line that was cut off, and returns where to go on.
func (c *Collector) rewind() int64 {
	c.line = nil
	return c.offset
}

func (c *Collector) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for piece := range bytes.Lines(data) {
		if c.line = append(c.line, piece...); c.err != nil || !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		if c.err = c.take(c.line); c.err == nil {
			c.offset, c.line = c.offset+int64(len(c.line)), c.line[:0]
		}
	}
	return len(data), c.err
}

func (c *Collector) take(line []byte) error {
	var entry pod.Entry
	if err := json.Unmarshal(line, &entry); err != nil {
		return fmt.Errorf("cannot read the driver's results; was its image made by this bench? %w", err)
	}
	switch {
	case entry.Header != nil:
		return c.takeHeader(*entry.Header)
	case entry.Upcoming != nil && c.progress != nil:
		c.progress(*entry.Upcoming)
	case entry.End != nil:
		c.End = entry.End
	case entry.Zipped != nil && c.Folder == nil:
		return errors.New("the driver sent a block before the run's header")
	case entry.Zipped != nil:
		block, err := entry.Block()
		if err != nil || c.Folder.Has(block.Key) {
			return err
		}
		return c.Folder.Add(block)
	}
	return nil
}

func (c *Collector) takeHeader(header store.Header) (err error) {
	if header.Format != store.Format { // its servers and drivers would take this plan for another
		return errors.New("the image was made by another release of bench; make it again with bench kube image")
	}
	if header.Cluster == nil {
		return errors.New("the driver sent a header that names no cluster")
	}
	if c.Folder == nil {
		if c.Folder, err = c.open(header); err != nil {
			return err
		}
	}
	// A journal that is read again begins with fewer rounds than the folder may already hold.
	for _, key := range c.Folder.Keys {
		if key.Round > header.LastRound(key.Condition) {
			header.Learnt = c.Folder.Header.Learnt
		}
	}
	own := &c.Folder.Header
	own.Learnt = header.Learnt
	own.Plan.Precision, own.Plan.MaxTime = header.Plan.Precision, header.Plan.MaxTime
	cluster := own.Cluster
	cluster.DriverNodes = pod.Union(cluster.DriverNodes, header.Cluster.DriverNodes...)
	for arm, nodes := range header.Cluster.ServerNodes {
		c.addNodes(arm, nodes...)
	}
	return c.saveNotes()
}

// open locks the folder if it holds a part of this run, and otherwise creates it.
func (c *Collector) open(header store.Header) (*store.Run, error) {
	before, err := store.Open(c.Dir)
	if err == nil && before.Header.Cluster != nil && before.Header.Started.Equal(header.Started) {
		return store.Reopen(c.Dir)
	}
	return store.Create(c.Dir, header)
}

func (c *Collector) addNodes(arm string, nodes ...string) {
	if c.nodes == nil {
		c.nodes = map[string][]string{}
	}
	c.nodes[arm] = pod.Union(c.nodes[arm], nodes...)
}

// saveNotes puts the nodes and the warnings that were seen into the header.
func (c *Collector) saveNotes() error {
	if c.Folder == nil {
		return nil
	}
	header := &c.Folder.Header
	for arm, nodes := range header.Cluster.ServerNodes {
		c.addNodes(arm, nodes...)
	}
	header.Cluster.ServerNodes = c.nodes
	for _, warning := range c.warnings {
		if !slices.Contains(header.Warnings, warning) {
			header.Warnings = append(header.Warnings, warning)
		}
	}
	return c.Folder.SaveHeader()
}
