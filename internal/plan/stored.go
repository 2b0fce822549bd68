package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"wirecost/arms"
)

// Check refuses a stored plan that no file could have given, as after an edit
// by hand. Its error continues a sentence about the plan.
func (p *Plan) Check() error {
	if p.Rounds < 1 || p.Rounds > MaxRounds || len(p.Arms) == 0 || len(p.Conditions) == 0 {
		return fmt.Errorf("lacks arms or conditions, or has not from 1 to %d rounds", MaxRounds)
	}
	for i, arm := range p.Arms {
		if baseline, _ := p.BaselineOf(i); baseline < 0 || p.ArmIndex(arm.Name) != i {
			return fmt.Errorf("has the arm %q twice, or lacks its baseline", arm.Name)
		}
	}
	for i := range p.Arms {
		if p.rootOf(i) < 0 {
			return errors.New("has baselines that lead in a circle")
		}
	}
	for i, c := range p.Conditions {
		times := []time.Duration{c.Work, c.Jitter, c.Poll, c.Duration, c.Warmup}
		if slices.Min(times) < 0 || slices.Max(times) > maxDuration || c.Rate < 0 || c.Rate > maxRate ||
			min(c.Concurrency, c.Payload, c.Steps, c.Group) < 0 || c.Concurrency > maxInFlight ||
			c.Payload > maxPayload || c.Sessions < 0 || c.Sessions > maxSessions ||
			c.Traffic != nil && len(c.Traffic.Steps) == 0 {
			return fmt.Errorf("has a value outside its limits in condition %d", i)
		}
	}
	return nil
}

// CheckRunnable refuses a stored plan that can be reported on, but not measured further.
func (p *Plan) CheckRunnable(protocols arms.Set) error {
	for i, c := range p.Conditions {
		if !slices.Contains(arms.Modes(), c.Mode) || min(c.Concurrency, c.Payload, c.Group) < 1 || c.Duration == 0 ||
			c.Jitter > c.Work || c.Mode == arms.Polling && c.Poll == 0 || min(p.Timeout, p.MaxWait) <= 0 {
			return fmt.Errorf("condition %d of the stored plan cannot be run; was it edited?", i)
		}
		if err := thisMachine().checkMemory(c, min(c.Group, len(p.Arms)), &node{at: "the stored plan"}); err != nil {
			return err
		}
	}
	for _, arm := range p.Arms {
		if _, err := arm.Resolved(protocols); err != nil {
			return err
		}
	}
	return nil
}

// Fingerprints returns a fingerprint for each arm and step that has variables, by a name that fits in a sentence.
func (p *Plan) Fingerprints(salt string) map[string]string {
	all := map[string]string{}
	for _, arm := range p.Arms {
		all["arm "+arm.Name] = arm.fingerprint(salt)
	}
	for _, c := range p.Conditions {
		if c.Traffic != nil {
			for _, step := range c.Traffic.Steps {
				all["step "+step.Name+" of "+c.Scenario] = step.asArm().fingerprint(salt)
			}
		}
	}
	maps.DeleteFunc(all, func(_, fingerprint string) bool { return fingerprint == "" })
	return all
}

// fingerprint tells whether an arm's variables still lead to the same server and
// the same call, without storing their values. It leaves credentials out, since
// those may be renewed. It is empty for an arm without variables.
func (a Arm) fingerprint(salt string) string {
	if len(a.Variables) == 0 {
		return ""
	}
	hash := sha256.New()
	a.mapTexts(func(key, name, text string) string {
		if key == "callback_listen" || key == "callback_url" {
			return text
		}
		fmt.Fprintln(hash, salt, key, filterSecrets(key, name, text, func(name, value string) string {
			if secretName.MatchString(name) {
				return ""
			}
			return value
		}))
		return text
	})
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}
