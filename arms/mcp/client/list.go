package client

import (
	"encoding/json"
	"errors"

	"wirecost/arms"
)

// The methods that list what a server offers.
const (
	ListToolsMethod     = "tools/list"
	ListResourcesMethod = "resources/list"
	ListPromptsMethod   = "prompts/list"
)

// Page is one page of a list. It has the entries of the method that was asked.
type Page struct {
	Tools     []json.RawMessage `json:"tools"`
	Resources []json.RawMessage `json:"resources"`
	Prompts   []json.RawMessage `json:"prompts"`
	// NextCursor is nil on the last page. An empty cursor is a cursor like any other.
	NextCursor *string `json:"nextCursor"`
	// Bytes is the size of the page as JSON.
	Bytes int `json:"-"`
}

// UnmarshalJSON also notes the size.
func (p *Page) UnmarshalJSON(data []byte) error {
	type fields Page
	p.Bytes = len(data)
	return json.Unmarshal(data, (*fields)(p))
}

// Pager fetches one page of a list. The first page has a nil cursor.
type Pager func(op *arms.Op, method string, cursor *string) (*Page, error)

// ListPage is the session's Pager.
func (s *Session) ListPage(op *arms.Op, method string, cursor *string) (*Page, error) {
	r := request{method: method}
	if cursor != nil {
		r.params = r.params.add("cursor", encode(cursor))
	}
	return call[Page](s, op, r)
}

// ListTools returns the server's tools, and passes them to UseTools.
func (s *Session) ListTools(op *arms.Op) (arms.ToolList, error) {
	list, err := Pager(s.ListPage).Tools(op)
	if err == nil {
		s.UseTools(list.Tools)
	}
	return list, err
}

// maxPages ends a list whose cursors never do.
const maxPages = 1000

// all returns every page. The note, if set, says why the list was taken to end where it does.
func (fetch Pager) all(op *arms.Op, method string) (pages []*Page, note string, _ error) {
	var cursor *string
	cursors := map[string]bool{}
	for range maxPages {
		page, err := fetch(op, method, cursor)
		if _, refused := errors.AsType[*Error](err); refused && cursor != nil && *cursor == "" {
			return pages, method + " gave an empty cursor and then refused it, so the list was taken to end there", nil
		} else if err != nil {
			return nil, "", err
		}
		pages = append(pages, page)
		if cursor = page.NextCursor; cursor == nil {
			return pages, "", nil
		}
		if cursors[*cursor] {
			return pages, method + " repeated a cursor, so the list was taken to end there", nil
		}
		cursors[*cursor] = true
	}
	return nil, "", arms.Fail(arms.TooLarge, nil, "the list goes on past %d pages", maxPages)
}

// Tools lists each tool once. It reads the entries after the last page has come, and so off the clock.
func (fetch Pager) Tools(op *arms.Op) (arms.ToolList, error) {
	pages, note, err := fetch.all(op, ListToolsMethod)
	list, names := arms.ToolList{Note: note}, map[string]bool{}
	for _, page := range pages {
		list.Bytes += page.Bytes
		for _, entry := range page.Tools {
			var tool struct {
				Name string `json:"name"`
			}
			if json.Unmarshal(entry, &tool) != nil {
				return list, arms.Fail(arms.Malformed, entry, "not a tool")
			}
			if !names[tool.Name] {
				names[tool.Name], list.Tools = true, append(list.Tools, arms.Tool{Name: tool.Name, JSON: entry})
			}
		}
	}
	return list, err
}

// Count returns how many different resources or prompts a method lists.
func (fetch Pager) Count(op *arms.Op, method string) (int, error) {
	pages, _, err := fetch.all(op, method)
	entries := map[string]bool{}
	for _, page := range pages {
		for _, entry := range append(page.Resources, page.Prompts...) {
			entries[string(entry)] = true
		}
	}
	return len(entries), err
}
