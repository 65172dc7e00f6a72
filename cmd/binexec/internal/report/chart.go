package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/binexec/binexec/search/testcase"
)

// The plot's size, in the units of its SVG. The template leaves room around it for the labels.
const (
	plotWidth  = 1000
	plotHeight = 200
)

// A chart is coverage over time.
type chart struct {
	Line           string // an SVG path
	Points         []chartPoint
	XTicks, YTicks []tick
	Caption        string
}

type chartPoint struct {
	X, Y  int
	Label string
}

type tick struct {
	At    int
	Label string
}

// newChart returns nil if there is nothing to draw. The moments of repro are those of one stage, with a clock of its own.
func newChart(s *testcase.Summary, isStage bool) *chart {
	if len(s.Timeline) == 0 {
		return nil
	}
	last := s.Timeline[len(s.Timeline)-1]
	seconds := max(s.Seconds, last.Seconds, 1e-3)
	blocks := float64(max(last.Blocks, 4))
	step := roundStep(blocks / 4)
	blocks = step * math.Ceil(blocks/step)
	x := func(at float64) int { return int(plotWidth * fraction(at, seconds)) }
	y := func(n float64) int { return plotHeight - int(plotHeight*fraction(n, blocks)) }

	c := &chart{Caption: captionOf(s.Timeline)}
	if isStage {
		c.Caption = "This is the stage of the search that covered most. " + c.Caption
	}
	for n := 0.0; n <= blocks; n += step {
		c.YTicks = append(c.YTicks, tick{y(n), count(int(n))})
	}
	c.XTicks = timeTicks(seconds, x)
	var line strings.Builder
	fmt.Fprintf(&line, "M0 %d", plotHeight)
	for i, m := range s.Timeline {
		// One point for each unit of width is enough.
		if i+1 < len(s.Timeline) && x(s.Timeline[i+1].Seconds) <= x(m.Seconds) || len(c.Points) > plotWidth {
			continue
		}
		p := chartPoint{x(m.Seconds), y(float64(m.Blocks)), fmt.Sprintf("%s after %s and %s", plural(m.Blocks, "block"), duration(m.Seconds), plural(m.Paths, "path"))}
		fmt.Fprintf(&line, "H%dV%d", p.X, p.Y)
		c.Points = append(c.Points, p)
	}
	c.Line = fmt.Sprintf("%sH%d", &line, plotWidth)
	return c
}

func captionOf(moments []testcase.Moment) string {
	last := moments[len(moments)-1]
	most := max(0, slices.IndexFunc(moments, func(m testcase.Moment) bool { return fraction(m.Blocks, last.Blocks) >= 0.9 }))
	return fmt.Sprintf("Nine tenths of the covered blocks had been found after %s, and the last after %s.", duration(moments[most].Seconds), duration(last.Seconds))
}

func timeTicks(seconds float64, x func(float64) int) (ticks []tick) {
	const most = 8
	unit, name := 1.0, "s"
	if seconds >= 3*3600 {
		unit, name = 3600, "h"
	} else if seconds >= 3*60 {
		unit, name = 60, "min"
	}
	step := roundStep(seconds / unit / most)
	for n := 0.0; n <= most && n*step*unit <= seconds; n++ {
		ticks = append(ticks, tick{x(n * step * unit), fmt.Sprintf("%.4g %s", n*step, name)})
	}
	return ticks
}

// roundStep returns the least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is no less than size.
func roundStep(size float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(size)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= size {
			return factor * power
		}
	}
	return 10 * power
}
