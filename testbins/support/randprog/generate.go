package randprog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A feature is a part of C that a program may use. Each program has only some, since one that
// has them all ties everything to everything, and leaves a clever search nothing to be wrong about.
type feature uint

const (
	always feature = 0
	arrays feature = 1 << iota
	records
	pointers
	heap
	calls
	functionPointers
	loops
	switches
	exits
	lateReads
	output
	crashes
	library
	inputAsData
	recursion
	longJumps
	exitHandlers
	strays
)

const (
	markCount    = 4
	helperCount  = 4
	firstLeaf    = 2 // helpers from here on call no other, so a pointer may lead to them from anywhere else
	deepestBlock = 3
)

// A generator writes one program. In its text, $ stands for the program's prefix.
type generator struct {
	*Program
	random   *rand.Rand
	features feature
	aim      int // the index at which a write strays
	scope
}

// A scope says what the statement that is being written may do.
type scope struct {
	depth, loopDepth int
	firstCallee      int  // helpers call only later ones
	mayLeave         bool // by exit or longjmp
	localsLast       bool // the frame outlives every use of the globals
	assigned         []string
}

// Generate returns the program of a seed.
func Generate(seed uint64) *Program {
	g := &generator{Program: &Program{Seed: seed}, random: rand.New(rand.NewPCG(seed, 0))}
	share := 20 + g.random.IntN(50)
	for f := arrays; f <= exitHandlers; f <<= 1 {
		if g.chance(share) && (f < recursion || g.chance(40)) {
			g.features |= f
		}
	}
	if g.chance(50) {
		g.features |= calls
	}
	if seed >= FirstStraying {
		g.features |= strays
	}
	g.Outcomes = []string{"crash", "exit:0", "exit:1", "exit:2", "exit:3"}
	g.declareGlobals()
	g.declareStrays()
	g.defineHelpers()
	g.defineMain()
	return g.Program
}

func (g *generator) has(f feature) bool      { return g.features&f == f }
func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }
func (g *generator) small() int              { return g.random.IntN(4) }

func (g *generator) oneOf(choices ...string) string { return choices[g.random.IntN(len(choices))] }

func (g *generator) emit(format string, args ...any) {
	g.lines = append(g.lines, line{text: strings.Repeat("\t", g.depth) + fmt.Sprintf(format, args...)})
}

func (g *generator) mayComeTo(outcomes ...string) {
	for _, outcome := range outcomes {
		if !slices.Contains(g.Outcomes, outcome) {
			g.Outcomes = append(g.Outcomes, outcome)
		}
	}
}

func (g *generator) declareGlobals() {
	for i := range markCount {
		g.Marks = append(g.Marks, fmt.Sprintf("%smark%d", g.Prefix(), i))
		g.emit("MARK($mark%d)", i)
	}
	linkage := g.oneOf("static ", "")
	declare := func(f feature, format string, args ...any) {
		if g.has(f) {
			g.emit(linkage+format, args...)
		}
	}
	declare(always, "unsigned char $in[%d];", InputSize)
	declare(always, "unsigned $g0, $g1 = %d, $g2, $g3;", g.small())
	declare(arrays, "unsigned $table[4] = {%d, %d, %d, %d};", g.small(), g.small(), g.small(), g.small())
	declare(records, "struct record $record;")
	declare(pointers, "unsigned *$pointer = &$g0;")
	declare(heap, "unsigned *$block;")
	declare(heap, "struct node *$list;")
	declare(library, `char $text[8] = "ab";`)
	declare(longJumps, "jmp_buf $escape;")
	declare(crashes, "unsigned *volatile $places[4] = {&$g0, &$g1, &$g2, 0};")
	declare(crashes, "volatile unsigned $sink = 7;")
	if g.has(exitHandlers) {
		g.emit("unsigned $at_exit(void);")
	}
	if g.has(library | arrays) {
		g.emit("static int $order(const void *a, const void *b) { $g3++; return *(unsigned *)a %s *(unsigned *)b ? 1 : -1; }", g.oneOf("<", ">"))
	}
}

func (g *generator) defineHelpers() {
	if !g.has(calls) {
		return
	}
	for i := helperCount - 1; i >= 0; i-- {
		g.Helpers = append(g.Helpers, fmt.Sprintf("%shelper%d", g.Prefix(), i))
		inner := scope{firstCallee: i + 1, mayLeave: true}
		if i >= firstLeaf {
			inner.firstCallee = helperCount
		}
		g.function(fmt.Sprintf("APART unsigned $helper%d(unsigned x, unsigned y, unsigned *p)", i), inner, func() {
			g.declareLocals(fmt.Sprintf("z = %d", g.small()))
			if g.has(recursion) && g.chance(50) {
				g.emit("if (x %% 4) z = $helper%d(x %% 4 - 1, y + 1, %s);", i, g.oneOf("p", "&y"))
			}
			g.statements(1 + g.random.IntN(3))
		})
		if i == firstLeaf && g.has(functionPointers) {
			g.emit("unsigned (*$action)(unsigned, unsigned, unsigned *) = $helper2;")
			g.emit("unsigned (*const $actions[2])(unsigned, unsigned, unsigned *) = {$helper2, $helper3};")
		}
	}
}

func (g *generator) defineMain() {
	ownLocals := func() { g.declareLocals(fmt.Sprintf("x = 0, y = %d, z = 0, *p = &$g2", g.small())) }
	for _, late := range []struct {
		feature
		name string
	}{{exitHandlers, "$at_exit"}, {longJumps, "$landing"}} {
		if g.has(late.feature) {
			g.function("APART unsigned "+late.name+"(void)", scope{firstCallee: helperCount}, func() {
				ownLocals()
				g.statements(1)
				g.removable(g.guardedMark)
			})
		}
	}
	body := scope{mayLeave: true, localsLast: !g.has(exitHandlers) && !g.has(longJumps)}
	g.function("APART unsigned $body(void)", body, func() {
		ownLocals()
		// Choices come first and marks last, so that many paths meet with much still ahead of them.
		choices := 2 + g.small()
		if g.has(strays) {
			choices /= 2 // lateStrays adds three
		}
		for range choices {
			g.removable(g.choice)
			g.statements(g.random.IntN(3))
		}
		if g.has(strays) {
			g.lateStrays()
		}
		for range 2 + g.random.IntN(2) {
			g.statements(g.random.IntN(2))
			g.removable(g.guardedMark)
		}
	})
	g.emit("APART int $main(void) {")
	first := InputSize
	if g.has(lateReads) {
		first = 2
	}
	g.emit("\tread(0, $in, %d);", first)
	if g.has(heap) {
		g.emit("\t$block = calloc(4, sizeof *$block);")
	}
	g.aimStrays()
	if g.has(longJumps) {
		g.emit("\tif (setjmp($escape)) return $landing() %% 4;")
	}
	g.emit("\treturn $body() %% 4;")
	g.emit("}")
}

func (g *generator) function(heading string, inner scope, body func()) {
	g.emit("%s {", heading)
	g.scope = inner
	g.depth = 1
	body()
	g.emit("return %s;", g.value(1))
	g.scope = scope{}
	g.emit("}")
}

func (g *generator) declareLocals(scalars string) {
	g.emit("unsigned %s;", scalars)
	if g.has(arrays) {
		g.emit("unsigned row[4] = {%d, %d};", g.small(), g.small())
	}
	if g.has(records) {
		g.emit("struct record own = {%d};", g.small())
	}
}
