package server

import (
	"errors"
	"testing"
	"time"

	"wirecost/internal/server/host"
)

func TestTheTimeOfProcessesWithoutASamplerIsKeptApart(t *testing.T) {
	const busy = `[{"functions":["f"],"samples":9,"amount":100}]`
	for _, c := range []struct {
		stacks   string
		all, own time.Duration
		total    int64
		err      error
	}{
		{busy, time.Second, time.Second, 100, nil},
		{busy, 4 * time.Second, time.Second, 400, nil},
		{busy, time.Second, 10 * time.Millisecond, 100, ErrNoProfile},
		{"[]", 50 * time.Millisecond, 10 * time.Millisecond, 0, ErrNoProfile},
	} {
		profile, err := parseProfile([]byte(c.stacks), host.CPUProfile)
		if err != nil {
			t.Fatal(err)
		}
		if err := addOtherProcesses(profile, c.all, c.own); !errors.Is(err, c.err) || Total(profile) != c.total {
			t.Errorf("%+v gave %d and %v", c, Total(profile), err)
		}
	}
}
