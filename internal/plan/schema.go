package plan

import (
	"encoding/json"
	"io"

	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
)

// WriteSchema writes a JSON Schema for plans, with which editors complete and check them.
func WriteSchema(w io.Writer, protocols arms.Set) error {
	root := objectSchema(new(draft).keys(protocols))
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "wirecost plan"
	scenario := objectSchema(new(scenario).keys())
	root.AdditionalProperties, scenario.AdditionalProperties = forbidden(), forbidden()
	root.Defs = map[string]*jsonschema.Schema{"arm": armSchema(protocols), "scenario": scenario, "step": stepSchema()}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(root)
}

func definition(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/$defs/" + name}
}

func forbidden() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

func objectSchema(keys []key) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, k := range keys {
		object.Properties[k.name] = new(*k.schema) // other keys share it
		object.Properties[k.name].Description = k.help
	}
	return object
}

// armSchema allows the options of the protocol that the arm names, and no others.
func armSchema(protocols arms.Set) *jsonschema.Schema {
	arm := objectSchema(new(Arm).keys(""))
	arm.Required, arm.UnevaluatedProperties = []string{"protocol"}, forbidden()
	arm.Properties["protocol"].Types = nil
	arm.Properties["protocol"].Enum = oneOf(protocolNames(protocols)...).schema.Enum
	for _, protocol := range protocols {
		if len(protocol.Options) > 0 {
			named := map[string]*jsonschema.Schema{"protocol": {Enum: []any{protocol.Name}}}
			arm.AllOf = append(arm.AllOf, &jsonschema.Schema{
				If:   &jsonschema.Schema{Properties: named},
				Then: objectSchema(new(Arm).optionKeys(protocol)),
			})
		}
	}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{arm,
		{Type: "string", Description: "PROTOCOL[,key=value...]"}}}
}
