package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wirecost/internal/analysis/units"
)

// Budget is a fixed limit on a metric, in the metric's unit. It holds for each cell of a run.
type Budget struct {
	// Call names the call of a mix or the step of a script that the limit is for. It is empty for whole operations.
	Call   string
	Metric Metric
	Limit  float64
}

// ParseBudget reads a budget such as "p99=50ms", "failures=1%" or, for one call, "search.bytes=2KiB".
func ParseBudget(text string) (Budget, error) {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return Budget{}, errors.New("write a metric and its limit, as in p99=50ms")
	}
	dot := strings.LastIndex(name, ".")
	metric, err := ParseMetric(name[dot+1:])
	if err != nil {
		return Budget{}, err
	}
	value = strings.ReplaceAll(value, " ", "")
	var limit float64
	var example string
	switch metric.Info().Unit.Symbol {
	case units.Time.Symbol:
		var length time.Duration
		length, err = time.ParseDuration(value)
		limit, example = Micros(length), "a time such as 50ms"
	case units.Size.Symbol:
		var size uint64
		size, err = humanize.ParseBytes(value)
		limit, example = float64(size), "a size such as 64KiB"
	case units.Share.Symbol:
		percent, explicit := strings.CutSuffix(value, "%")
		if limit, err = strconv.ParseFloat(percent, 64); !explicit && limit != 0 {
			err = strconv.ErrSyntax
		}
		limit, example = limit/100, "a share such as 1%"
	default:
		limit, err = strconv.ParseFloat(value, 64)
		example = "a number such as 2000"
	}
	if err != nil || limit < 0 || !units.Finite(limit) {
		return Budget{}, fmt.Errorf("the limit of %s is %s", metric, example)
	}
	return Budget{name[:max(dot, 0)], metric, limit}, nil
}

func (b Budget) String() string {
	text := b.Metric.Label() + " budget of " + b.Metric.Format(&b.Limit)
	if b.Call != "" {
		text += " for " + b.Call
	}
	return text
}

// Check returns a sentence for each cell that is over the budget, the names of those that lack its metric, and
// how many meet it. The figures are the report's, with the job's own length. The control is left out.
func (b Budget) Check(s *Summary) (over, unmeasured []string, met int) {
	for _, cell := range s.cellsWhere(func(c *Cell) bool { return !c.Control }) {
		name := cell.Arm + " in " + cell.Label
		if call := cell.Call(b.Call); call != nil {
			cell = call.Cell
		} else if b.Call != "" {
			continue
		}
		switch figure := cmp.Or(cell.Latency.Pooled(b.Metric), cell.PerRound.Typical(b.Metric)); {
		case figure == nil:
			unmeasured = append(unmeasured, name)
		case *figure > b.Limit:
			over = append(over, fmt.Sprintf("%s has %s, over the %s", name, b.Metric.Format(figure), b))
		default:
			met++
		}
	}
	return over, unmeasured, met
}
