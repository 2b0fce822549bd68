package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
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
		if chain := p.Chain(arm); chain[len(chain)-1].Upstream != "" {
			return fmt.Errorf("lacks a server behind the arm %q", arm.Name)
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
		if err := p.checkFormer(arm); err != nil {
			return err
		}
	}
	return nil
}

// Fingerprints returns a fingerprint for each arm and step, by a name that fits in a sentence.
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
	return all
}

// fingerprint tells a resumed run whether an arm still has the same server and the same call, without storing how.
func (a Arm) fingerprint(salt string) string {
	hash := sha256.New()
	a.eachSetting(func(key, _, _, value string) { fmt.Fprintln(hash, salt, key, value) })
	if a.From.File != "" && len(a.Command) > 0 {
		fmt.Fprintln(hash, a.Dir)
	}
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}

// Marks tells two runs whether a value that neither has stored was the same, by a name such as "env DELAY". For that a
// mark can have no salt of its run's, so it has only 16 bits, and credentials have none. Nor has an entry of a
// client's file, of which a run keeps nothing but a fingerprint.
func (a Arm) Marks() map[string]string {
	marks := map[string]string{}
	a.eachSetting(func(key, name, text, value string) {
		if a.From.File != "" || a.Written[text] == "" && filterSecrets(key, name, text, hide) == text {
			return
		}
		if key == "env" || key == "headers" {
			key += " " + name
		}
		marks[key] = fmt.Sprintf("%.2x", sha256.Sum256([]byte(key+marks[key]+value)))
	})
	return marks
}

// eachSetting visits the texts that shape what is measured. A value is the text without its credentials,
// since those may be renewed.
func (a Arm) eachSetting(visit func(key, name, text, value string)) {
	a.mapTexts(func(key, name, text string) string {
		if key != "callback_listen" && key != "callback_url" {
			visit(key, name, text, filterSecrets(key, name, text, func(name, value string) string {
				if secretName.MatchString(name) {
					return ""
				}
				return value
			}))
		}
		return text
	})
}
