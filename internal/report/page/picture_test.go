package page

import (
	"encoding/base64"
	"errors"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAnyChartCanBeChosen(t *testing.T) {
	for choice, title := range map[string]string{
		"1": "Overhead: Overhead", " 4": "Latency: Round by round", "overhead-bytes": "Overhead: Bytes",
		"overhead-bytes.svg": "Overhead: Bytes", "Round by round": "Latency: Round by round",
		"PERCENTILE": "Latency: Latency by percentile",
	} {
		if got := render(t, ChartFormat(choice), sample(3)); !strings.Contains(got, "<title>"+title+"</title>") {
			t.Errorf("%q does not draw %s:\n%.400s", choice, title, got)
		}
	}
}

func TestAWrongChoiceListsTheCharts(t *testing.T) {
	const last = "\n   3  latency-latency-by-percentile\n   4  latency-round-by-round"
	const all = ":\n   1  overhead-overhead\n   2  overhead-bytes" + last
	lists := map[string]string{"": all, "0": all, "5": all, "pie": all, "?": all, "latency": ":" + last}
	for choice, list := range lists {
		err := Write(io.Discard, ChartFormat(choice), sample(3))
		if !errors.Is(err, ErrChartChoice) || !strings.HasSuffix(err.Error(), list) {
			t.Errorf("%q: %v", choice, err)
		}
	}
}

func TestAPictureStandsAlone(t *testing.T) {
	p := sample(3)
	p.Sections[0].Charts[1].Note, p.Sections[0].Charts[1].Key = "A note.", []string{"A key."}
	p.Title, p.Subtitle, p.Sections[0].Charts[1].Facts = "A", "B", []Fact{{Name: "Load", Value: "light"}}
	got := render(t, ChartFormat("bytes"), p)
	for _, want := range []string{"Overhead", "Bytes", "What each arm adds.", "bytes per operation", "envelope",
		"A note.",
		"A key.", "A · B · Load: light · Machine: a small one · See “Warnings” in the full report"} {
		if !strings.Contains(got, ">"+want+"</text>") {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestEachChartOfAPageSavesAsItsExport(t *testing.T) {
	p := sample(8)
	p.Series = nil // the colours then depend on the charts that come first
	p.Sections[1].Charts[0].Lines = p.Sections[1].Charts[0].Lines[2:]
	links := regexp.MustCompile(`download="[\w-]+\.svg" href="([^"]*)"`).FindAllStringSubmatch(render(t, "html", p), -1)
	if len(links) != 4 {
		t.Fatalf("%d links", len(links))
	}
	for i, link := range links {
		encoded := strings.TrimPrefix(html.UnescapeString(link[1]), "data:image/svg+xml;base64,")
		file, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || string(file) != render(t, ChartFormat(strconv.Itoa(i+1)), p) {
			t.Errorf("chart %d differs: %v", i+1, err)
		}
	}
}
