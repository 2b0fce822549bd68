package store

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wirecost/internal/store/measure"
)

// reopenVariable turns the test binary into a second process that tries to add to a run.
const reopenVariable = "WIRECOST_TEST_REOPEN"

func TestOneProcessWritesAtATime(t *testing.T) {
	run := storeOne(t)
	second := func() string {
		command := exec.Command(must(os.Executable()))
		command.Env = append(os.Environ(), reopenVariable+"="+run.Dir)
		return string(must(command.Output()))
	}
	if said := second(); !strings.HasPrefix(said, "[{1 0}]another bench is writing") {
		t.Errorf("while the first writes, the second should read and not write: %s", said)
	}
	unlock(run.Dir)
	if said := second(); said != "[{1 0}]<nil>" {
		t.Errorf("after the first has ended: %s", said)
	}
}

func TestMixedUpFilesAreRefused(t *testing.T) {
	first := Key{Round: 1}
	run := func(started int64, done time.Duration) *Run {
		h := header("a")
		h.Started = time.Unix(started, 0)
		run := must(Create(t.TempDir(), h))
		for round := 1; round <= 2; round++ {
			if err := run.Add(fifty(round, measure.Sample{Done: done, Outcome: measure.OK})); err != nil {
				t.Fatal(err)
			}
		}
		return run
	}
	for want, mixUp := range map[string]func(own, other *Run) error{
		"were two files swapped": func(own, _ *Run) error {
			return os.Rename(own.samplesPath(Key{Round: 2}), own.samplesPath(first))
		},
		"edited, or comes from another run": func(own, other *Run) error {
			return os.Rename(other.samplesPath(first), own.samplesPath(first))
		},
		"belongs to another run": func(own, other *Run) error {
			return errors.Join(os.Rename(other.samplesPath(first), own.samplesPath(first)),
				os.Rename(other.metersPath(first), own.metersPath(first)))
		},
	} {
		own := run(1, 5)
		if err := mixUp(own, run(2, 6)); err != nil {
			t.Fatal(err)
		}
		if _, err := own.Block(first); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestImpossibleSamplesAreRefused(t *testing.T) {
	for _, sample := range []measure.Sample{{Sent: 2, Done: 1}, {Wait: -1}, {Work: -1}, {Seq: -1}, {Done: 1 << 62}} {
		run := must(Create(t.TempDir(), header("a")))
		sample.Outcome = measure.OK
		if err := run.Add(fifty(1, sample)); err != nil {
			t.Fatal(err)
		}
		if _, err := run.Block(run.Keys[0]); err == nil || !strings.Contains(err.Error(), "csv.gz is damaged: line 2") {
			t.Errorf("%+v: %v", sample, err)
		}
	}
}

func TestAFullDiskAtTheStartLeavesTheFolderFree(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no device that is always full")
	}
	dir := filepath.Join(t.TempDir(), "run")
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, metersDir), 0o777),
		os.Symlink("/dev/full", filepath.Join(dir, HeaderFile+".partial"))); err != nil {
		t.Fatal(err)
	}
	if _, err := Create(dir, header("a")); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Fatalf("got %v", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was left behind")
	}
	if _, err := Create(dir, header("a")); err != nil {
		t.Errorf("with room again: %v", err)
	}
}
