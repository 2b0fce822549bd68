package report

import "wirecost/internal/analysis"

// caveats tells what the medians of some cells leave out, or returns "". While it has something to tell, no sentence
// about those cells may put a bound on what the noise could hide: the bound would be false.
func caveats(cells []*analysis.Cell) string {
	var clauses []string
	for _, cell := range cells {
		if cell.Clean() {
			clauses = append(clauses, cell.Caveats...)
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "But " + listed(clauses) + "."
}
