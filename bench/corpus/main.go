package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The tools.
const (
	ours = "binexec"
	afl  = "afl"
)

// A result is how the edges grew: first those of the corpus, then each rise.
type result struct{ Growth []moment }

type moment struct {
	Seconds float64
	Edges   int
}

func (r *result) edges() int { return r.Growth[len(r.Growth)-1].Edges }
func (r *result) String() string {
	return fmt.Sprintf("%d edges, from %d", r.edges(), r.Growth[0].Edges)
}

func (r *result) secondsTo(edges int) float64 {
	if i := slices.IndexFunc(r.Growth, func(m moment) bool { return m.Edges >= edges }); i >= 0 {
		return r.Growth[i].Seconds
	}
	return math.Inf(1)
}

type bench struct{ rig.Contest }

func main() {
	var b bench
	b.Register(2*time.Minute, ours+","+afl)
	rig.Main("corpus", b.run)
}

func (b *bench) run(ctx context.Context) error {
	rows, err := rig.Compete(ctx, &b.Contest, "corpus", parsers(), (*parser).prepare, []rig.Entrant[*parser, result]{
		{Name: ours, Key: b.seedsKey, Measure: b.seed},
		{Name: afl, Key: func(p *parser) (string, error) { return b.campaign(p).Key() }, Measure: b.fuzz},
	})
	if len(rows) > 0 {
		fmt.Printf("\nEdges after %v:\n\n", b.Limit)
		printTable(os.Stdout, rows)
	}
	return err
}

func (b *bench) campaign(p *parser) rig.Campaign {
	return rig.Campaign{Target: p.target, Corpus: p.corpus, UsesCmplog: true, Seed: 1, Limit: b.Limit}
}

func (b *bench) fuzz(ctx context.Context, core rig.Core, p *parser) (*result, error) {
	yield, err := b.campaign(p).Run(ctx, core)
	return &result{[]moment{{0, yield.FirstEdges}, {b.Limit.Seconds(), yield.Edges}}}, err
}

func (b *bench) seedsKey(p *parser) (string, error) {
	return rig.Key([]any{b.Limit, b.Options, p.Args, p.corpus}, b.Rig.Binexec, p.Program, p.target.Plain)
}

func (b *bench) seed(ctx context.Context, core rig.Core, p *parser) (*result, error) {
	in, out := filepath.Join(b.Rig.Dir, fmt.Sprint("in", core)), filepath.Join(b.Rig.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(in)
	defer os.RemoveAll(out)
	if err := p.writeCorpus(in); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"--in", in, "--time", b.Limit.String()}, strings.Fields(b.Options), []string{"--", p.Program}, p.Args)
	began := time.Now()
	if _, _, err := b.Rig.SearchInto(ctx, core, out, "seeds", args...); err != nil {
		return nil, err
	}
	seeds, written, err := rig.Seeds(out)
	if err != nil {
		return nil, err
	}
	counts, err := p.target.EdgeGrowth(ctx, core, slices.Concat(p.corpus, seeds))
	if err != nil {
		return nil, err
	}
	r := &result{[]moment{{0, counts[len(p.corpus)-1]}}}
	for i, edges := range counts[len(p.corpus):] {
		if edges > r.edges() {
			r.Growth = append(r.Growth, moment{written[i].Sub(began).Seconds(), edges})
		}
	}
	return r, nil
}
