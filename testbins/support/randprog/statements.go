package randprog

import "fmt"

type statementKind struct {
	needs  feature
	weight int
	nests  bool
	write  func()
}

func (g *generator) statementKinds() []statementKind {
	return []statementKind{
		{always, 8, false, g.assignment},
		{always, 5, true, g.conditional},
		{always, 1, false, g.guardedMark},
		{records, 1, false, g.recordCopy},
		{pointers, 4, false, g.pointerAssignment},
		{heap, 3, false, g.heapUse},
		{calls, 6, false, g.call},
		{calls | functionPointers, 4, false, g.indirectCall},
		{loops, 3, true, g.loop},
		{switches, 2, true, g.switchStatement},
		{exits, 2, false, g.earlyExit},
		{longJumps, 2, false, g.longJump},
		{exitHandlers, 2, false, g.exitHandler},
		{lateReads, 3, false, g.read},
		{output, 4, false, g.print},
		{crashes, 2, false, g.crash},
		{library, 3, false, g.libraryCall},
		{strays, 3, false, g.strayWrite},
	}
}

func (g *generator) statements(count int) {
	var urn []func()
	for _, kind := range g.statementKinds() {
		if g.has(kind.needs) && (!kind.nests || g.depth < deepestBlock) {
			for range kind.weight {
				urn = append(urn, kind.write)
			}
		}
	}
	for range count {
		g.removable(urn[g.random.IntN(len(urn))])
	}
}

func (g *generator) removable(write func()) {
	start := len(g.lines)
	if write(); len(g.lines) > start {
		g.lines[start].span = len(g.lines) - start
	}
}

func (g *generator) nested(write func()) {
	g.depth++
	write()
	g.depth--
}

func (g *generator) block() { g.nested(func() { g.statements(1 + g.random.IntN(2)) }) }

func (g *generator) assignment() {
	value := g.value(2)
	g.emit("%s %s %s;", g.assignee(), g.oneOf("=", "=", "=", "+=", "^=", "|="), value)
}

// choice is a branch on the input that leaves a trace, as the parsing of an option does.
func (g *generator) choice() {
	g.emit("if (%s) {", g.inputCondition())
	g.nested(func() {
		g.removable(func() { g.emit("%s %s %d;", g.assignee(), g.oneOf("=", "+="), 1+g.random.IntN(3)) })
		g.statements(g.random.IntN(2))
	})
	g.otherwise()
}

func (g *generator) conditional() {
	g.emit("if (%s) {", g.condition(1))
	g.block()
	g.otherwise()
}

func (g *generator) otherwise() {
	if g.chance(35) {
		g.emit("} else {")
		g.block()
	}
	g.emit("}")
}

func (g *generator) guardedMark() {
	g.emit("if (%s && %s) $mark%d();", g.condition(0), g.condition(1), g.random.IntN(markCount))
}

func (g *generator) recordCopy() { g.emit("%s;", g.oneOf("own = $record", "$record = own")) }

func (g *generator) pointerAssignment() {
	switch g.random.IntN(3) {
	case 0:
		g.emit("$pointer = &%s;", g.word(g.localsLast))
	case 1:
		g.emit("p = &%s;", g.word(true))
	default:
		g.emit("p = %s ? &%s : &%s;", g.condition(0), g.word(true), g.word(true))
	}
}

func (g *generator) heapUse() {
	switch g.random.IntN(4) {
	case 0, 1:
		g.emit("{ struct node *n = malloc(sizeof *n); n->value = %s; n->next = $list; $list = n; }", g.value(1))
	case 2:
		g.emit("if ($list) { struct node *n = $list; $list = n->next; %s = n->value; free(n); }", g.assignee())
	default:
		g.emit("for (struct node *n = $list; n; n = n->next) %s += n->value;", g.assignee())
	}
}

func (g *generator) call() {
	if g.firstCallee < helperCount {
		g.callOf(fmt.Sprintf("$helper%d", g.firstCallee+g.random.IntN(helperCount-g.firstCallee)))
	}
}

func (g *generator) indirectCall() {
	switch {
	case g.firstCallee > firstLeaf:
	case g.chance(35):
		g.emit("if (%s) $action = $helper%d;", g.condition(0), firstLeaf+g.random.IntN(2))
	default:
		g.callOf(g.oneOf("$action", "$actions["+g.scalar()+" % 2]"))
	}
}

// callOf assigns only to a plain variable: C does not say whether a subscript is read before a call or after.
func (g *generator) callOf(callee string) {
	result, out := g.oneOf(g.local(), g.global()), g.word(true)
	g.emit("%s%s(%s, %s, &%s);", g.oneOf("", result+" = ", result+" = "), callee, g.value(1), g.value(0), out)
	if g.loopDepth == 0 {
		g.assigned = append(g.assigned, result, out)
	}
}

func (g *generator) loop() {
	bound := g.oneOf("2", "3", g.scalar()+" % 4", "("+g.inputByte()+" & 3)")
	g.emit("for (unsigned i%d = 0; i%[1]d < %s; i%[1]d++) {", g.loopDepth, bound)
	g.loopDepth++
	if g.chance(40) {
		condition := g.oneOf(g.condition(0), fmt.Sprintf("$in[i%d] & 1", g.loopDepth-1))
		g.nested(func() { g.removable(func() { g.emit("if (%s) %s;", condition, g.oneOf("break", "continue")) }) })
	}
	g.block()
	g.loopDepth--
	g.emit("}")
}

// switchStatement has at times enough cases for a jump table.
func (g *generator) switchStatement() {
	g.emit("switch ((%s + %s) %% 8) {", g.recentPlace(), g.oneOf(g.value(0), "("+g.inputByte()+" & 3u)"))
	for label := range 2 + g.random.IntN(5) {
		g.emit("case %d:;", label)
		g.nested(func() {
			g.statements(1)
			if g.chance(80) {
				g.emit("break;")
			}
		})
	}
	g.emit("}")
}

func (g *generator) earlyExit() {
	status := g.oneOf(fmt.Sprint(g.small()), g.value(0)+" % 4")
	way := "return"
	if g.mayLeave {
		way = g.oneOf("return", "exit", "exit", "_exit")
	}
	g.emit("if (%s) %s(%s);", g.condition(1), way, status)
}

func (g *generator) longJump() {
	if g.mayLeave {
		g.emit("if (%s) longjmp($escape, 1);", g.condition(1))
	}
}

func (g *generator) exitHandler() {
	if g.mayLeave && g.loopDepth == 0 {
		g.emit("atexit((void (*)(void))$at_exit);")
	}
}

func (g *generator) read() {
	count := 1 + g.random.IntN(2)
	g.emit("%sread(0, $in + %d, %d);", g.oneOf("", g.local()+" = "), g.random.IntN(InputSize-count+1), count)
}

// print writes single letters, so that a text of two depends on what was written before.
func (g *generator) print() {
	letter := g.oneOf("a", "b")
	switch g.random.IntN(6) {
	case 0:
		g.emit(`write(1, "%s", 1);`, letter)
	case 1:
		g.emit(`fputs("%s", stdout);`, letter)
	case 2:
		g.emit(`putchar('a' + %s %% 4);`, g.value(0))
	case 3:
		g.emit(`{ char c = 'a' + %s %% 4; write(1, &c, 1); }`, g.value(0))
	case 4:
		g.emit(`printf("%s%%u", %s %% 4);`, letter, g.value(0))
		g.mayComeTo(fmt.Sprint("stdout:", letter, g.small()))
	default:
		g.emit(`if (%s) fputs("oops", stderr);`, g.condition(1))
		g.mayComeTo("stderr:oops")
		return
	}
	g.mayComeTo("stdout:"+g.oneOf("a", "b", "c", "d"), "stdout:"+g.oneOf("a", "b")+letter)
}

// crash writes faults that data alone decides, as well as guarded ones.
func (g *generator) crash() {
	switch n := g.random.IntN(5); {
	case n == 0:
		g.emit("if (%s) abort();", g.condition(1))
		g.mayComeTo("signal:SIGABRT")
	case n == 1:
		g.emit("$sink = $sink / (%s ^ %du);", g.recentPlace(), 1+g.random.IntN(3))
		g.mayComeTo("signal:SIGFPE")
	case n == 2 && g.has(heap):
		// The fifth word lies in the allocator's padding: a memory error that does no harm.
		g.emit("$sink = $block[%s %% 4 + 1];", g.recentPlace())
	default:
		g.emit("$sink = *$places[%s %% 4];", g.recentPlace())
		g.mayComeTo("signal:SIGSEGV")
	}
}

func (g *generator) libraryCall() {
	switch n := g.random.IntN(7); {
	case n == 0 && g.has(arrays):
		g.emit("%s, %s %% 4 * sizeof *row);", g.oneOf("memcpy(row, $table", "memcpy($table, row", "memset(row, 0"), g.scalar())
	case n == 1 && g.has(arrays):
		g.emit("qsort(%s, 2, sizeof *row, $order);", g.oneOf("row", "$table"))
	case n == 2:
		g.emit("%s = strlen($text);", g.assignee())
	case n == 3:
		g.emit(`%s = !strcmp($text, "%s");`, g.assignee(), g.oneOf("a", "ab", "bb", "1"))
	case n == 4:
		g.emit(`snprintf($text, sizeof $text, "%%u", %s %% 4);`, g.value(0))
	case n == 5:
		g.emit("%s = atoi($text);", g.assignee())
	default:
		g.emit(`$text[%d] = "\0ab1"[%s %% 4];`, g.random.IntN(3), g.value(0))
	}
}
