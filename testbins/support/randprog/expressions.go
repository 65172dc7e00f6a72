package randprog

import "fmt"

// Values are unsigned and mostly small, so that nothing overflows and comparisons go both ways.

func (g *generator) local() string  { return g.oneOf("x", "y", "z") }
func (g *generator) global() string { return fmt.Sprintf("$g%d", g.small()) }

func (g *generator) inputByte() string { return fmt.Sprintf("$in[%d]", g.random.IntN(InputSize)) }

func (g *generator) subscript() string {
	if g.chance(60) {
		return fmt.Sprint(g.small())
	}
	return g.scalar() + " % 4"
}

func (g *generator) scalar() string {
	switch {
	case g.has(inputAsData) && g.chance(20):
		return "(" + g.inputByte() + " & 3u)"
	case g.loopDepth > 0 && g.chance(25):
		return fmt.Sprintf("i%d", g.random.IntN(g.loopDepth))
	}
	return g.oneOf(g.local(), g.global())
}

// word returns an lvalue of type unsigned. Unless local, it is not in the running function's frame.
func (g *generator) word(local bool) string {
	switch n := g.random.IntN(10); {
	case n == 0 && g.has(arrays) && local:
		return "row[" + g.subscript() + "]"
	case n == 1 && g.has(arrays):
		return "$table[" + g.subscript() + "]"
	case n == 2 && g.has(records) && local:
		return g.oneOf("own.a", "own.v["+g.subscript()+"]")
	case n == 3 && g.has(records):
		return g.oneOf("$record.a", "$record.v["+g.subscript()+"]")
	case n == 4 && g.has(heap):
		return "$block[" + g.subscript() + "]"
	case n == 5 && g.has(pointers):
		return "*$pointer"
	case n == 6 && local && (g.has(pointers) || g.has(calls)):
		return "*p"
	case local && g.chance(50):
		return g.local()
	}
	return g.global()
}

// place returns an lvalue of any width.
func (g *generator) place() string {
	switch {
	case g.has(records) && g.chance(15):
		return g.oneOf("own", "$record") + g.oneOf(".b", ".c", ".d")
	case g.has(pointers) && g.chance(4):
		return fmt.Sprintf("((unsigned char *)&%s)[%d]", g.word(true), g.random.IntN(2))
	}
	return g.word(true)
}

func (g *generator) value(depth int) string {
	switch n := g.random.IntN(12); {
	case n < 3:
		return fmt.Sprintf("%du", g.small())
	case n < 5 && g.has(inputAsData):
		return "(" + g.inputByte() + " & 3u)"
	case n < 9 || depth == 0:
		return "(unsigned)" + g.place()
	case n == 9:
		return fmt.Sprintf("(%s ? %s : %s)", g.condition(0), g.value(depth-1), g.value(depth-1))
	}
	return fmt.Sprintf("(%s %s %s)", g.value(depth-1), g.oneOf("+", "+", "-", "^", "&", "|", "*"), g.value(depth-1))
}

func (g *generator) inputCondition() string {
	switch in := g.inputByte(); g.random.IntN(5) {
	case 0:
		return in + g.oneOf(" > 127", " < 128")
	case 1:
		return fmt.Sprintf("(%s & 3) %s (%s & 3)", in, g.oneOf("==", "<"), g.inputByte())
	case 2:
		return fmt.Sprintf("(%s & 3) %s %d", in, g.oneOf("==", "!=", ">"), g.random.IntN(3))
	default:
		return fmt.Sprintf("(%s & %d)", in, 1+g.random.IntN(2))
	}
}

func (g *generator) condition(depth int) string {
	switch n := g.random.IntN(10); {
	case n < 2:
		return g.inputCondition()
	case n < 4 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), g.oneOf("&&", "&&", "||"), g.condition(depth-1))
	case n == 4:
		return fmt.Sprintf("%s %s %s", g.place(), g.oneOf("==", "<", "!="), g.value(depth))
	}
	return fmt.Sprintf("%s %s %d", g.recentPlace(), g.oneOf("==", "==", "==", "!=", ">", "<="), g.small())
}

// recentPlace favours what the function has assigned, since a test of anything else seldom goes both ways.
func (g *generator) recentPlace() string {
	if len(g.assigned) > 0 && g.chance(70) {
		return g.oneOf(g.assigned...)
	}
	return g.place()
}

// assignee returns a place that is about to be written.
func (g *generator) assignee() string {
	place := g.recentPlace()
	if g.chance(60) {
		place = g.place()
	}
	if g.loopDepth == 0 { // or it might name a counter
		g.assigned = append(g.assigned, place)
	}
	return place
}
