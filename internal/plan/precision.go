package plan

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// DefaultMaxTime bounds a run that asks for a precision and names no time.
const DefaultMaxTime = 10 * time.Minute

// Precision is the widest that an overhead's interval may be on either side: a
// time, or a share of the arm's own result lag. The zero value asks for none.
type Precision struct {
	Time  time.Duration `json:"time_ns,omitempty"`
	Share float64       `json:"share,omitempty"`
}

// IsZero reports whether no precision was asked for.
func (p Precision) IsZero() bool { return p == Precision{} }

// Of returns the precision as a time, for an arm with this result lag.
func (p Precision) Of(resultLag time.Duration) time.Duration {
	return p.Time + time.Duration(p.Share*float64(resultLag))
}

func (p Precision) String() string {
	if p.Time > 0 {
		return p.Time.String()
	}
	return strconv.FormatFloat(100*p.Share, 'f', -1, 32) + "%"
}

var precision = parsed(typed("string"), func(s string) (Precision, error) {
	s = strings.TrimSpace(strings.TrimPrefix(s, "±"))
	if percent, isShare := strings.CutSuffix(s, "%"); isShare {
		if number, ok := parseNumber(percent); ok && number > 0 && number <= 100 {
			return Precision{Share: number / 100}, nil
		}
	} else if length, err := parseDuration(s); err == nil && length > 0 && length <= maxDuration {
		return Precision{Time: length}, nil
	}
	return Precision{}, errors.New("is not a time such as 5us, nor a share from above 0% to 100% such as 2%")
})

// Extend applies the flags that may change when a run is resumed: the rounds, the precision and the time.
func (p *Plan) Extend(overrides Overrides) error {
	flags := Overrides{Rounds: overrides.Rounds, Precision: overrides.Precision, MaxTime: overrides.MaxTime}
	d := draft{Plan: *p}
	if err := readKeys(flags.onPlan(&node{kind: mapNode}), "a plan", d.keys(nil)); err != nil {
		return Invalid(err)
	}
	*p = d.Plan
	p.setDefaultMaxTime()
	return nil
}

func (p *Plan) setDefaultMaxTime() {
	if p.MaxTime == 0 && !p.Precision.IsZero() {
		p.MaxTime = DefaultMaxTime
	}
}
