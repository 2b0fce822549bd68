package check_test

import (
	"strings"
	"testing"

	"wirecost/internal/check"
	"wirecost/internal/plan"
	"wirecost/internal/report/conformance"
)

func TestNoFormatShowsACredential(t *testing.T) {
	t.Parallel()
	all, token := check.EchoingVerdicts(t)
	for _, verdicts := range all {
		for _, format := range conformance.Formats {
			var output strings.Builder
			if err := conformance.Write(&output, format, verdicts); err != nil {
				t.Fatal(err)
			}
			if text := output.String(); strings.Contains(text, token) || !strings.Contains(text, plan.Marker) {
				t.Errorf("%s shows the token, or not that it was removed:\n%s", format, text)
			}
		}
	}
}
