package main

import (
	"wirecost/internal/report/page"
)

// resultFormats are the formats of writeResult.
var resultFormats = []string{"table", "markdown", "json", "html"}

// writeResult prints a result as its own JSON, or as a page.
func (a *app) writeResult(format string, result interface{ Page() page.Page }) error {
	if format == "json" {
		return page.JSON(a.stdout, result)
	}
	return page.Write(a.stdout, format, result.Page())
}
