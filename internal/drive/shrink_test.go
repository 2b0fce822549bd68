package drive

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/workloads"
)

func TestAPayloadShrinksToWhatItsServersTake(t *testing.T) {
	takingUpTo := func(limit int64) string {
		served, err := bare.Protocol.Serve(arms.Host{Worker: &workloads.Worker{}})
		if err != nil {
			t.Fatal(err)
		}
		running := httptest.NewServer(http.MaxBytesHandler(served.Handler, limit))
		t.Cleanup(running.Close)
		return running.URL + bare.Protocol.Path
	}
	for _, c := range []struct {
		payload    string
		old, new   int64
		want, able int
	}{
		{"1MiB", 2 << 20, 300 << 10, 256 << 10, 2},
		{"64KiB", 20 << 10, 20 << 10, 16 << 10, 2},
		{"64KiB", 2 << 20, 20 << 10, 64 << 10, 2}, // to refuse an ordinary call is a regression
		{"1MiB", 2 << 20, 1 << 10, 32 << 10, 1},   // the verdict then says that new cannot do what old can
		{"1MiB", 1 << 10, 1 << 10, 32 << 10, 0},
	} {
		runner, p, folder := prepare(t, fmt.Sprintf("rounds: 1\narms: [{protocol: http, url: %q}, "+
			"{protocol: http, name: new, url: %q}]\nscenarios: [{rate: serial, payload: %s}]",
			takingUpTo(c.old), takingUpTo(c.new), c.payload))
		p.Conditions[0].Shrinks = true
		if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
			t.Fatal(err)
		}
		measured := parts(t, folder)
		if got := folder.Header.Payloads[0]; got != c.want || !folder.Complete() || len(measured) != c.able {
			t.Fatalf("%+v: got %d bytes, and %d parts", c, got, len(measured))
		}
		for _, part := range measured[:min(len(measured), 1)] {
			if each := int(part.Counts.RequestBodyBytes) / len(part.Samples); each < c.want || each > c.want+200 {
				t.Errorf("%+v: a request had %d bytes", c, each)
			}
		}
	}
}

func TestARoundStartsOnlyTheServersThatItNeeds(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 3\ncontrol: false\narms: [http, {protocol: http, name: b}]")
	folder.Header.CellsOf(0)[1].Skip = "it turned out to lack this"
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
		t.Fatal(err)
	}
	if started := len(runner.Launcher.(*watcher).servers); started != 2+1+1 {
		t.Errorf("%d servers were started", started)
	}
}
