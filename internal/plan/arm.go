package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"wirecost/arms"
)

// ParseArm reads an arm written as PROTOCOL[,key=value...], with the keys of a plan.
func ParseArm(protocols arms.Set, spec string) (Arm, error) {
	list, err := ParseArms(protocols, []string{spec})
	if err != nil {
		return Arm{}, err
	}
	return list[0], nil
}

// ParseArms reads several arms and gives them names that tell them apart.
func ParseArms(protocols arms.Set, specs []string) ([]Arm, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var sources []armSource
	for i, spec := range specs {
		sources = append(sources, armSource{&node{at: numbered("arm", i, len(specs)), text: spec}, dir})
	}
	list, err := readArms(protocols, sources)
	if i := slices.IndexFunc(list, func(arm Arm) bool { return arm.Setup == Steps }); i >= 0 {
		err = errorAt(sources[i].at, "setup", "steps makes several arms, and is for bench run; use quickstart or tuned")
	}
	return list, Invalid(err)
}

// numbered is the place of one of several flags. Their text may hold secrets.
func numbered(flag string, i, count int) string {
	if count == 1 {
		return flag
	}
	return fmt.Sprintf("%s #%d", flag, i+1)
}

// armSource is an arm as it was typed, and the folder where its paths start.
type armSource struct {
	*node
	dir string
}

// asMappings turns each arm in the short form into the mapping that it stands for.
func asMappings(sources []armSource) (err error) {
	for i, source := range sources {
		if source.kind == scalarNode {
			if sources[i].node, err = specNode(source.at, source.text); err != nil {
				return err
			}
		}
	}
	repeatSourceArms(sources)
	return nil
}

func readArms(protocols arms.Set, sources []armSource) ([]Arm, error) {
	err := asMappings(sources)
	if err != nil {
		return nil, err
	}
	list := make([]Arm, len(sources))
	for i := range sources {
		if list[i], err = readArm(protocols, sources[i]); err != nil {
			return nil, err
		}
	}
	return list, nameArms(list, sources)
}

func readArm(protocols arms.Set, source armSource) (Arm, error) {
	protocol, err := findProtocol(protocols, source.node)
	if err != nil {
		return Arm{}, err
	}
	arm := Arm{Options: arms.Options{}}
	keys := append(arm.keys(source.dir), arm.optionKeys(protocol)...)
	names := keyNames(keys)
	for _, e := range source.entries {
		for _, other := range protocols {
			if !slices.Contains(names, e.key) && slices.Contains(keyNames(arm.optionKeys(other)), e.key) {
				return Arm{}, errorAt(e.at, e.key, "%s has no such option; it belongs to %s", protocol.Name, other.Name)
			}
		}
	}
	if err := readKeys(source.node, "an arm", keys); err != nil {
		return Arm{}, err
	}
	arm.Protocol = protocol.Name
	if arm.Runtime == Go && arm.Server().BuiltIn() && arm.From.File == "" {
		arm.Runtime = ""
	}
	err = cmp.Or(arm.resolveSDK(source.dir), arm.resolveSource(source.dir), arm.fillVariables(), arm.readConfig())
	if err == nil {
		if arm.runsCommands() {
			arm.Dir = cmp.Or(arm.Dir, arm.Source, source.dir)
		}
		arm, err = arm.resolve(protocol)
	}
	if refused, ok := errors.AsType[*arms.OptionError](err); ok {
		return Arm{}, &placedError{source.where(refused.Key), refused.Key, refused.Reason}
	}
	return arm, withPlace(source.at, "", err)
}

func findProtocol(protocols arms.Set, arm *node) (*arms.Protocol, error) {
	names := protocolNames(protocols)
	written := arm.find("protocol")
	if written == nil {
		for _, e := range arm.entries {
			if nearest(e.key, []string{"protocol"}) != "" {
				return nil, withPlace(e.at, "", unknownWord(e.key, "a key of an arm", []string{"protocol"}))
			}
		}
		return nil, errorAt(arm.at, "", "an arm needs the key protocol, one of %v", names)
	}
	name, err := oneOf(names...).read(written)
	return protocols.Find(name), withPlace(arm.where("protocol"), "protocol", err)
}

// Resolved checks an arm that was made in code and fills in its defaults.
func (a Arm) Resolved(protocols arms.Set) (Arm, error) {
	protocol := protocols.Find(a.Protocol)
	if protocol == nil {
		return Arm{}, Invalid(unknownWord(a.Protocol, "a protocol", protocolNames(protocols)))
	}
	if a.Name == "" {
		a.Name = a.Protocol
	}
	resolved, err := a.resolve(protocol)
	if err != nil {
		return Arm{}, Invalid(fmt.Errorf("arm %q: %w", a.Name, err))
	}
	return resolved, nil
}

// Offer says whether the arm can do a condition, as far as is known before its server runs.
func (a Arm) Offer(protocols arms.Set, c Condition) arms.Offer {
	protocol := protocols.Find(a.Protocol)
	if protocol == nil {
		return arms.Offer{Skip: fmt.Sprintf("this program does not know the protocol %q", a.Protocol)}
	}
	if a.OnlyUpstream {
		return arms.Offer{Skip: "it only stands behind the gateways"}
	}
	if a.SitsOut(c) {
		return arms.Offer{Skip: "this load is not for an arm's copy"}
	}
	a, err := a.In(protocol, c.Variant)
	if err != nil {
		return arms.Offer{Skip: err.Error()}
	}
	if runtime := a.Language(); runtime != nil {
		if reason := runtime.Lacks(a.Config(), c.Use()); reason != "" {
			return arms.Offer{Skip: reason}
		}
	}
	if reason := a.lacksFor(protocol, c); reason != "" {
		return arms.Offer{Skip: reason}
	}
	if c.Traffic != nil {
		return c.Traffic.offer(protocol, a, c.Use())
	}
	return protocol.Offer(a.Config(), c.Use())
}
