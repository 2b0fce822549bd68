package page

import (
	_ "embed"
	"html/template"
	"io"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

var htmlTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"text":  Printable,
	"style": func() template.CSS { return template.CSS(pageStyle) },
	"cell":  Row.cell,
	"tone":  func(t Tone) string { return map[Tone]string{Good: "good", Doubtful: "doubtful", Bad: "bad"}[t] },
}).Parse(pageTemplate))

// HTML writes a page as one file that runs no script and makes no request.
func HTML(w io.Writer, p Page) error { return htmlTemplate.Execute(w, p) }
