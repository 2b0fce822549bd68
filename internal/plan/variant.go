package plan

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
)

// Variant holds the options that built-in servers have in one condition alone, in the form of a URL's query. It is a
// string so that conditions stay comparable. The empty one leaves every server as its arm describes it.
type Variant string

var variant = value[Variant]{schema: textMap.schema, read: func(n *node) (Variant, error) {
	options, err := textMap.read(n)
	query := url.Values{}
	for key, value := range options {
		query.Set(key, value)
	}
	return Variant(query.Encode()), err
}}

func (v Variant) options() arms.Options {
	query, _ := url.ParseQuery(string(v)) // it was encoded here
	options := arms.Options{}
	for key := range query {
		options[key] = query.Get(key)
	}
	return options
}

// String writes the options as an arm does.
func (v Variant) String() string { return strings.ReplaceAll(string(v), "&", ",") }

// check refuses a key that no protocol has, and a value that the key does not take.
func (v Variant) check(protocols arms.Set) error {
	var keys []key
	for _, protocol := range protocols {
		keys = append(keys, (&Arm{Options: arms.Options{}}).optionKeys(protocol)...)
	}
	for name, word := range v.options() {
		err := unknownWord(name, "an option of a protocol", keyNames(keys))
		for _, k := range keys {
			if k.name == name && err != nil {
				err = k.set(&node{text: word})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// changes returns those of the options that an arm's server takes and does not have already.
func (v Variant) changes(protocol *arms.Protocol, arm Arm) arms.Options {
	options := v.options()
	maps.DeleteFunc(options, func(key, value string) bool {
		return !arm.Server().BuiltIn() || arm.Options[key] == value ||
			!slices.ContainsFunc(protocol.Options, func(option arms.Option) bool { return option.Key == key })
	})
	return options
}

// In returns the arm as it is in a variant. It loses those of its own options that the variant's rule out, as stdio
// does a form of HTTP reply.
func (a Arm) In(protocol *arms.Protocol, v Variant) (Arm, error) {
	kept, own := v.changes(protocol, a), a.Options
	if len(kept) == 0 {
		return a, nil
	}
	a.Options = kept
	resolved, err := a.resolve(protocol)
	if err != nil {
		return a, errors.New("it cannot have " + v.String() + ": " + err.Error())
	}
	for _, key := range slices.Sorted(maps.Keys(own)) {
		a.Options = merged(arms.Options{key: own[key]}, kept)
		if fuller, err := a.resolve(protocol); err == nil {
			kept, resolved = a.Options, fuller
		}
	}
	return resolved, nil
}
