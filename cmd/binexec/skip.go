package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
)

// skipFlags are the options of chopped execution.
type skipFlags struct {
	calls           []string
	slice, strategy *choiceValue
	share           shareValue
}

func newSkipFlags() skipFlags {
	strategies := techniques.RecoveryStrategies()
	return skipFlags{slice: newChoice("auto", "auto", "on", "off"), strategy: newChoice(strategies[0], strategies...), share: techniques.DefaultRecoveryShare}
}

func (f *skipFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.calls, "skip", nil, "run `FUNCTION` or FUNCTION@CALLSITE only when its effects are needed; auto chooses, none never skips")
	flags.Var(f.slice, "slice", "recover only the part of a skipped call that is needed")
	flags.Var(&f.share, "recovery-share", "the part of the work that goes to recovering skipped calls")
	flags.Var(f.strategy, "recovery-strategy", "the order of the states that are recovering a call")
}

func (f *skipFlags) apply(o *engine.Options) {
	o.Skip, o.Slice, o.RecoveryShare, o.RecoveryStrategy = f.calls, f.slice.chosen, float64(f.share), f.strategy.chosen
}

// A shareValue is a part of a whole, such as 0.2 or 20%.
type shareValue float64

func (s *shareValue) Type() string   { return "share" }
func (s *shareValue) String() string { return fmt.Sprint(float64(*s)) }

func (s *shareValue) Set(text string) error {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(digits), ",", ".", 1), 64)
	if isPercent {
		share /= 100
	}
	if err != nil || !(share > 0 && share <= 1) {
		return errors.New("write a share above 0 and up to 1, such as 0.2 or 20%")
	}
	*s = shareValue(share)
	return nil
}

func echoUnskipped(out io.Writer, unskipped []string) {
	for _, text := range unskipped {
		line(out, "not skipping %s", text)
	}
}

func printChopping(out io.Writer, r *engine.Result) {
	c := r.Summary.Chop
	if c.Snapshots == 0 {
		return
	}
	text := fmt.Sprintf("%s skipped, and %s made to recover them", plural(c.Snapshots, "call"), plural(c.Recoveries, "run"))
	if c.Slices > 0 {
		text += fmt.Sprintf("; %s kept %d of %d instructions", plural(c.Slices, "slice"), c.SliceInstructions, c.WholeInstructions)
	}
	line(out, "%s.", text)
	for _, list := range []struct {
		heading string
		names   []string
	}{{"Chosen for skipping", c.Chosen}, {"Tried, but needed at once", c.Dropped}} {
		names, more := listed(list.names)
		text := strings.Join(names, ", ")
		if more > 0 {
			text += fmt.Sprintf(" and %d more", more)
		}
		if text != "" {
			line(out, "%s: %s.", list.heading, text)
		}
	}
}
