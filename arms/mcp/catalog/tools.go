package catalog

var things = []string{
	"ticket", "document", "contact", "project", "meeting", "payment", "product", "shipment", "contract", "report",
	"customer", "task",
}

// actions are the tools for one thing. Line breaks and tabs are taken out of the schemas.
var actions = []struct{ name, description, schema string }{
	{"search_THINGs",
		"Search THINGs by words in their title or body. Returns the best matches first, each with its id and a " +
			"short excerpt. Use get_THING to read one in full.",
		`{"type":"object","properties":{
		"query":{"type":"string","description":"Words to look for. Put a phrase in double quotes."},
		"limit":{"type":"integer","description":"The most results to return.","minimum":1,"maximum":100,"default":20},
		"include_archived":{"type":"boolean","description":"Also search archived THINGs."}
		},"required":["query"]}`},
	{"get_THING",
		"Read one THING with all its fields. Fails if the id is unknown or the user may not see it.",
		`{"type":"object","properties":{
		"id":{"type":"string","description":"The id of the THING, from a search or a list."}
		},"required":["id"]}`},
	{"create_THING",
		"Create a THING and return its id. Search first, so as not to make a duplicate. The owner is notified " +
			"unless the THING is a draft.",
		`{"type":"object","properties":{
		"title":{"type":"string","description":"One line that says what this is.","maxLength":200},
		"body":{"type":"string","description":"The details, in Markdown."},
		"owner":{"type":"string","description":"The email address of the owner. Defaults to the current user."},
		"labels":{"type":"array","description":"Names of existing labels.","items":{"type":"string"}},
		"draft":{"type":"boolean","default":false}
		},"required":["title"]}`},
	{"list_THINGs",
		"List THINGs a page at a time, the most recently changed first.",
		`{"type":"object","properties":{
		"state":{"type":"string","enum":["draft","open","closed","archived"]},
		"changed_after":{"type":"string","description":"Only those changed after this time, in ISO 8601."},
		"cursor":{"type":"string","description":"The cursor from the page before."}
		}}`},
	{"update_THING",
		"Change some fields of a THING and leave the rest as they are. Give the revision that you read, so that " +
			"a change by someone else is not overwritten.",
		`{"type":"object","properties":{
		"id":{"type":"string"},
		"revision":{"type":"integer","description":"The revision on which the change is based."},
		"changes":{"type":"object","properties":{
			"title":{"type":"string"},
			"body":{"type":"string"},
			"state":{"type":"string","enum":["draft","open","closed"]}}}
		},"required":["id","changes"]}`},
	{"comment_on_THING",
		"Add a comment to a THING. Everyone who follows it is notified.",
		`{"type":"object","properties":{
		"id":{"type":"string"},
		"text":{"type":"string","description":"The comment, in Markdown."},
		"internal":{"type":"boolean","description":"Hide the comment from people outside the team."}
		},"required":["id","text"]}`},
	{"archive_THING",
		"Move a THING to the archive, from which it can be restored for 30 days. Ask the user before you do this.",
		`{"type":"object","properties":{
		"id":{"type":"string"},
		"reason":{"type":"string","description":"Shown in the history of the THING."}
		},"required":["id"]}`},
}
