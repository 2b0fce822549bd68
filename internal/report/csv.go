package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// record is a row of CSV that knows the names of its columns.
type record struct{ names, values []string }

func (r *record) text(name, value string) {
	r.names, r.values = append(r.names, name), append(r.values, page.CSVText(value))
}

// number leaves the field empty for what was not measured.
func (r *record) number(name string, value float64, measured bool) {
	text := ""
	if measured {
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	r.names, r.values = append(r.names, name), append(r.values, text)
}

func (r *record) optional(name string, value *float64) {
	r.number(name, *cmp.Or(value, new(0.0)), value != nil)
}

func (r *record) quantiles(clock string, quantiles *analysis.Quantiles) {
	q, measured := cmp.Or(quantiles, &analysis.Quantiles{}), quantiles != nil
	r.number(clock+"_p50_us", q.P50, measured)
	r.number(clock+"_p90_us", q.P90, measured)
	r.number(clock+"_p99_us", q.P99, measured)
	r.number(clock+"_max_us", q.Max, measured)
}

var underOtherNames = []analysis.Metric{
	analysis.CPU, analysis.Allocs, analysis.Memory, analysis.ResultLag, analysis.FirstEvent,
}

func recordOf(c row) *record {
	r := &record{}
	r.text("scenario", c.Scenario)
	r.text("arm", c.Arm)
	r.text("mode", string(c.Mode))
	r.text("contract", string(c.Contract))
	r.number("rate", c.Rate, true)
	r.number("concurrency", float64(c.Concurrency), true)
	r.text("connection", string(c.Connection))
	r.number("payload", float64(c.Payload), true)
	r.number("work_us", c.Work, true)
	r.number("poll_us", c.Poll, true)
	r.number("rounds", float64(c.Rounds), true)
	r.number("offered", float64(c.Offered), true)
	r.number("ok", float64(c.OK), true)
	r.number("failed", float64(c.Failed), true)
	r.number("shed", float64(c.Shed), true)
	r.number("achieved_rate", c.AchievedRate, c.call == "")
	r.quantiles("latency", c.Latency)
	r.quantiles("service", c.Service)
	r.quantiles("send_lag", c.SendLag)
	r.quantiles("first_event", c.FirstEvent)
	r.quantiles("result_lag", c.ResultLag)

	overhead := cmp.Or(c.Overhead, &analysis.Overhead{})
	r.number("overhead_p50_us", overhead.P50, c.Overhead != nil)
	r.optional("overhead_low_us", overhead.Low)
	r.optional("overhead_high_us", overhead.High)

	each, sent := perOp(c.Cell), c.PerOp != nil
	r.number("round_trips", each.RoundTrips, sent)
	r.number("events", each.Events, sent)
	r.number("callbacks", each.Callbacks, sent)
	r.number("dials", each.Dials, sent)
	r.number("request_body_bytes", each.RequestBodyBytes, sent)
	r.number("response_body_bytes", each.ResponseBodyBytes, sent)
	r.number("sent_bytes", each.SentBytes, sent)
	r.number("received_bytes", each.ReceivedBytes, sent)
	r.number("setup_round_trips", float64(c.Setup.RoundTrips), c.call == "")
	r.number("setup_sent_bytes", float64(c.Setup.SentBytes), c.call == "")
	r.number("setup_received_bytes", float64(c.Setup.ReceivedBytes), c.call == "")

	server := serverCost(c.Cell)
	r.optional("cpu_us_per_op", c.Figure(analysis.CPU))
	r.optional("allocs_per_op", c.Figure(analysis.Allocs))
	r.optional("peak_rss_bytes", c.Figure(analysis.Memory))
	r.optional("rss_growth_bytes", server.RSSGrowth)
	r.text("revision", *cmp.Or(c.Revision, new("")))
	r.text("warnings", strings.Join(c.Warnings, " "))

	// New columns go last, for scripts that count them.
	r.text("baseline", *cmp.Or(c.Baseline, new("")))
	r.text("runtime", string(*cmp.Or(c.Runtime, new(plan.Runtime))))
	latency, floor := cmp.Or(c.Latency, &analysis.Quantiles{}), cmp.Or(c.Floor, &analysis.Floor{})
	r.number("latency_samples", float64(latency.Samples), true)
	r.text("latency_unsupported", strings.Join(latency.Unsupported, " "))
	r.optional("latency_p10_us", latency.P10)
	r.optional("latency_p95_us", latency.P95)
	r.number("floor_p10_us", floor.P10, c.Floor != nil)
	r.optional("floor_low_us", floor.Low)
	r.optional("floor_high_us", floor.High)
	ratio := cmp.Or(c.Ratio, &analysis.Ratio{})
	r.number("ratio_p50", ratio.P50, c.Ratio != nil)
	r.optional("ratio_low", ratio.Low)
	r.optional("ratio_high", ratio.High)
	r.text("disturbed", string(*cmp.Or(c.Disturbed, new(analysis.Disturbed))))
	r.text("call", c.call)
	r.number("sessions", float64(c.Sessions), true)
	r.optional("rss_bytes_per_session", server.RSSPerSession)
	r.optional("tokens", each.Tokens)
	r.text("serial", strconv.FormatBool(c.Serial))
	r.text("options", c.Options)
	// Any metric that has no column by now gets one of its own name.
	for _, metric := range analysis.Metrics() {
		if metric.Info().Quantile == 0 && !slices.Contains(underOtherNames, metric) &&
			!slices.Contains(r.names, string(metric)) {
			r.optional(string(metric), c.Figure(metric))
		}
	}
	return r
}

func writeCSV(w io.Writer, s *analysis.Summary) error {
	rows := [][]string{recordOf(row{Cell: &analysis.Cell{}}).names}
	for _, cell := range rowsOf(s) {
		rows = append(rows, recordOf(cell).values)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
