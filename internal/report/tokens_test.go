package report

import (
	"regexp"
	"testing"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
)

func TestTokensAreShownOnlyWhereTheyWereCounted(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	counted := analysistest.Make(header, func(block *store.Block) {
		for i, part := range block.Parts {
			if block.Round > 1 { // as in an older run that was resumed
				block.Parts[i].Replies.Tokens = new(737 * float64(len(part.Samples)))
			}
		}
	})
	for format, pattern := range map[string]string{
		"table": `(?s) 737 .*an estimate`, "markdown": `(?s) 737 .*an estimate`, "html": `(?s)>737<.*an estimate`,
		"json": `"tokens": ?737\b`, "csv": `,737\b`, "benchstat": `737.00 tokens/op`,
	} {
		shows := regexp.MustCompile(pattern).MatchString
		if !shows(render(t, counted, format)) {
			t.Errorf("%s does not show the tokens", format)
		}
	}
	if text := render(t, analysistest.Make(header, nil), "table"); regexp.MustCompile("tokens").MatchString(text) {
		t.Errorf("a run without tokens shows them:\n%s", text)
	}
}
