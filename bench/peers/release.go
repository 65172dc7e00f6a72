package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

// release is the commit that this build is compared with.
const release = rig.Release

// A topic is a part of the table release. Each has a file of its own.
type topic struct {
	name         string
	measurements func(*rig.Rig) ([]measurement, error) // builds or installs the programs
}

func topics() []topic {
	return []topic{
		{"cover", coverMeasurements},
		{"follow", followMeasurements},
		{"startup", startupMeasurements},
	}
}

// A measurement is taken of each build in turn, and gives the same readings for both.
type measurement struct {
	program   string
	isHeldOut bool // of the tuning
	take      func(context.Context, build) ([]reading, error)
}

type reading struct {
	measure string // with its unit
	value   float64
	isRate  bool // more is better
}

// releaseTable has the rows of one measure together, and their means after them.
func (o options) releaseTable(ctx context.Context, core rig.Core, r *rig.Rig) (table [][]string, err error) {
	chosen := topics()
	if o.topics != "" {
		if chosen, err = rig.Pick("-topics", o.topics, chosen, func(t topic) string { return t.name }); err != nil {
			return nil, err
		}
	}
	released, err := rig.BuildRelease()
	if err != nil {
		return nil, err
	}
	table = [][]string{{"measure", "program", release, "this build", "times better"}}
	for _, t := range chosen {
		measurements, err := t.measurements(r)
		if err != nil {
			return table, fmt.Errorf("%s: %w", t.name, err)
		}
		rows, err := compare(ctx, measurements, build{released, r.Dir, core}, build{r.Binexec, r.Dir, core})
		if table = append(table, rows...); err != nil {
			return table, fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return table, nil
}

// gains are the rows of one measure.
type gains struct {
	rows         [][]string
	all, heldOut []figure
}

func (g *gains) add(m measurement, before, after reading) {
	old, current := figure{value: before.value}, figure{value: after.value}
	name, gain := m.program, old.over(current)
	if after.isRate {
		gain = current.over(old)
	}
	if g.all = append(g.all, gain); m.isHeldOut {
		name, g.heldOut = name+" †", append(g.heldOut, gain)
	}
	g.rows = append(g.rows, []string{after.measure, name, old.String(), current.String(), gain.String()})
}

func (g *gains) withMeans() [][]string {
	rows := g.rows
	if len(g.all) > 1 {
		rows = append(rows, []string{"", "geometric mean", "", "", geometricMean(g.all).String()})
	}
	if len(g.heldOut) > 1 {
		rows = append(rows, []string{"", "of those with a †", "", "", geometricMean(g.heldOut).String()})
	}
	return rows
}

func compare(ctx context.Context, measurements []measurement, old, current build) (rows [][]string, err error) {
	byMeasure := map[string]*gains{}
	for _, m := range measurements {
		before, err := m.take(ctx, old)
		if err != nil {
			return nil, fmt.Errorf("%s, with %s: %w", m.program, release, err)
		}
		after, err := m.take(ctx, current)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.program, err)
		}
		for i, r := range after {
			if byMeasure[r.measure] == nil {
				byMeasure[r.measure] = new(gains)
			}
			byMeasure[r.measure].add(m, before[i], r)
		}
	}
	for _, measure := range slices.Sorted(maps.Keys(byMeasure)) {
		rows = append(rows, byMeasure[measure].withMeans()...)
	}
	return rows, nil
}
