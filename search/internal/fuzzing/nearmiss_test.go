package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"syscall"
	"testing"
)

func TestNearMissesGainAnOptionAndAFileTypeAtOnce(t *testing.T) {
	c, _, initial := learnt(t, "", "--sym-arg", "4", "--sym-files", "1", "1")
	random := rand.New(rand.NewPCG(1, 2))
	draft := c.shape.Draft(initial.Witness())
	draft.Arguments[0] = []byte("-xyz")
	var near NearMisses
	near.Add(random, draft.Fit(random), 0)
	for range 1000 {
		in := c.shape.Input(c.MutantOf(&near, random).Witness)
		if in.Argv[1] == "-xvz" && in.Files[0].Type() == syscall.S_IFLNK {
			return
		}
	}
	t.Error("no mutant has both changes")
}

func TestNearMissesPushANumberToItsLimit(t *testing.T) {
	c, _, initial := learnt(t, "", "--sym-arg", "24")
	random := rand.New(rand.NewPCG(1, 2))
	draft := c.shape.Draft(initial.Witness())
	draft.Arguments[0] = []byte("x=+7,y")
	var near NearMisses
	near.Add(random, draft.Fit(random), 0)
	for range 1000 {
		if c.shape.Input(c.MutantOf(&near, random).Witness).Argv[1] == "x=-9223372036854775808,y" {
			return
		}
	}
	t.Error("no mutant has the least long")
}

func TestRunsHoldWholeCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	missing := map[rune]bool{}
	for _, r := range unusualRunes {
		missing[r] = true
	}
	for range 2000 {
		text := withRun(random, []byte("ab"))
		for r := range missing {
			if bytes.HasPrefix(text, bytes.Repeat([]byte(string(r)), 4)) && bytes.HasSuffix(text, []byte("ab")) {
				delete(missing, r)
			}
		}
	}
	if len(missing) > 0 {
		t.Errorf("no run of %v", missing)
	}
}
