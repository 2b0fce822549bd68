package pod

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"wirecost/arms"
	"wirecost/internal/drive"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/progress"
	"wirecost/internal/store"
)

// startLead is the time from the barrier to the common start of a window. Each driver counts it on its own clock, so
// the nodes' clocks need not agree.
const startLead = 10 * time.Millisecond

type driver struct {
	*launcher
	journal *json.Encoder
	// share is this driver's own run, which stores no block. whole holds the blocks of all drivers, if the leader needs
	// them.
	share, whole *store.Run
	until        drive.StopRule
	driverNodes  []string
	// published is the last header that went into the journal.
	published []byte
}

// errStopped makes a pod that was told to end exit with a failure. After an exit code of 0, Kubernetes may call an
// evicted pod Succeeded, and then drops the reason for the eviction.
var errStopped = errors.New("the cluster ended this pod")

// Drive is the first process of a driver's pod. It reports whether this pod
// should now print the report, from what Tail gives. A leader that keeps its
// results returns only when ctx ends.
func Drive(ctx context.Context, protocols arms.Set, until drive.StopRule, log io.Writer) (report bool, err error) {
	token, err := controlToken()
	if err != nil {
		return false, err
	}
	spec, p, err := readSpec()
	if err != nil {
		return false, err
	}
	trustPublicAuthorities()
	index, err := strconv.Atoi(os.Getenv(indexVariable))
	if err != nil {
		return false, fmt.Errorf("a driver runs in an Indexed Job: %w", err)
	}
	journal, err := os.OpenFile(journalFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer journal.Close()

	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	leader := net.JoinHostPort(spec.Leader(), strconv.Itoa(ControlPort))
	entries := json.NewEncoder(journal)
	entries.SetEscapeHTML(false) // or a resumed run would send other bytes for an input
	barrier := newBarrier(running, abort, newControl(token), pace.Share{Index: index, Count: spec.Drivers}, leader)
	d := &driver{until: until, journal: entries, launcher: newLauncher(running, protocols, spec, barrier)}
	d.warn = func(warning string) {
		if header := &d.share.Header; !slices.Contains(header.Warnings, warning) {
			header.Warnings = append(header.Warnings, warning)
		}
	}
	closePort, err := d.barrier.control.listen()
	if err != nil {
		return false, err
	}
	defer closePort()

	err = d.measure(&p, log)
	if ctx.Err() != nil {
		err = errors.New(Deleted)
	}
	if !d.barrier.leads() {
		if err != nil {
			d.barrier.reportFailure(context.WithoutCancel(ctx), err)
		}
		return false, err
	}
	abort(err)
	end := End{Invalid: plan.IsInvalid(err)}
	if err != nil {
		end.Message = err.Error()
	}
	if err := cmp.Or(d.journal.Encode(Entry{End: &end}), os.WriteFile(closedFile, nil, 0o600)); err != nil {
		return false, err
	}
	if spec.Keep {
		fmt.Fprintf(log, "%s; collect the run with bench kube fetch %s\n", cmp.Or(end.Message, "done"), spec.Name)
		<-ctx.Done()
		return false, errStopped
	}
	return true, nil
}

// trustPublicAuthorities gives an image without certificates of its own those that Mozilla trusts. The package that
// does this when it is imported would slow the start of every built-in server.
var trustPublicAuthorities = sync.OnceFunc(func() {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	x509.SetFallbackRoots(pool)
})

func (d *driver) measure(p *plan.Plan, log io.Writer) (err error) {
	if err := d.barrier.join(d.ctx); err != nil {
		return err
	}
	distinct := func(nodes []string) ([]string, error) { return Union(nodes), nil }
	d.driverNodes, err = gather(d.ctx, d.barrier, "nodes", os.Getenv(NodeVariable), distinct)
	if err != nil {
		return err
	}
	if d.share = d.spec.Resume; d.share == nil {
		d.share = &store.Run{Header: d.header(p)}
	}
	if err := d.keepWhole(d.ctx); err != nil {
		return err
	}
	// The header has the arms as the user gave them, so that a resume can compare them. These changes are for the pod.
	p.Arms = slices.Clone(p.Arms)
	for i := range p.Arms {
		for name, file := range PEMFiles(i, &p.Arms[i]) {
			*file = path.Join(SecretDir, name)
		}
		p.Arms[i].CallbackListen = cmp.Or(p.Arms[i].CallbackListen, net.JoinHostPort(os.Getenv(IPVariable), "0"))
	}

	meter := progress.New(log)
	defer meter.Close()
	runner := drive.Runner{Protocols: d.protocols, Launcher: d.launcher, Share: d.barrier.Share, Await: d.await}
	runner.Most = func(own int64) (int64, error) {
		return gather(d.ctx, d.barrier, "most", own, func(all []int64) (int64, error) { return slices.Max(all), nil })
	}
	runner.Agree, runner.Stored, runner.Throttled = d.agree, d.publish, ownCgroup.throttled
	runner.TapAddress = tapAddress
	runner.Progress = func(step drive.Upcoming) {
		meter.Show(step)
		_ = d.journal.Encode(Entry{Upcoming: &step}) // a journal that cannot be written fails at the block
	}
	err = runner.Measure(d.ctx, p, d.share, drive.Method{Until: d.onWhole(d.until)})
	if errors.Is(err, context.Canceled) {
		err = context.Cause(d.ctx)
	}
	return err
}

func (d *driver) header(p *plan.Plan) store.Header {
	header := drive.NewHeader(d.protocols, p, d.spec.Command)
	header.Cluster = &store.Cluster{
		Version: d.spec.ClusterVersion, Image: d.spec.Image, Drivers: d.spec.Drivers, Replicas: d.spec.Replicas,
		Server: d.spec.Server, Driver: d.spec.Driver,
	}
	return header
}

// await makes all drivers start a window together.
func (d *driver) await(ctx context.Context) (start time.Time, err error) {
	if d.barrier.Count > 1 {
		_, err = onLeader(ctx, d.barrier, "window", func() (bool, error) { return true, nil })
		start = time.Now().Add(startLead)
	}
	return start, err
}

// publish sends this driver's share of a block to the leader, which merges all shares and writes them to the journal.
func (d *driver) publish(block store.Block) error {
	_, err := gather(d.ctx, d.barrier, "block", block, func(shares []store.Block) (bool, error) {
		whole, err := merge(shares)
		if err == nil && d.whole != nil {
			err = d.whole.Add(whole)
		}
		if err != nil {
			return false, err
		}
		entry, err := BlockEntry(whole)
		return true, cmp.Or(err, d.publishHeader(), d.journal.Encode(entry))
	})
	return err
}

// publishHeader writes the header before the first block, and again when it has changed: a server has moved, or
// the number of rounds has.
func (d *driver) publishHeader() error {
	cluster := d.share.Header.Cluster
	cluster.DriverNodes, cluster.ServerNodes = d.driverNodes, maps.Clone(d.nodes)
	now, err := json.Marshal(d.share.Header)
	if err != nil || bytes.Equal(now, d.published) {
		return err
	}
	d.published = now
	return d.journal.Encode(Entry{Header: &d.share.Header})
}
