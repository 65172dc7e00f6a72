package randprog

// FirstStraying is the first seed whose program has writes that leave their objects: for a neighbouring global,
// local or heap block, or for a return address. Where they land is a matter of data alone.
const FirstStraying = 1_000_000_000

// aimMacro makes one of four offsets from an object lead out of it, so that most paths see nothing of that.
const aimMacro = `#define AIM(offsets, from, to) (offsets[%d] = ((char *)(to) - (char *)(from)) / 4)`

func (g *generator) declareStrays() {
	if !g.has(strays) {
		return
	}
	g.aim, g.Marks = 1+g.random.IntN(3), append(g.Marks, g.Prefix()+"strayed")
	g.emit("MARK($strayed)")
	g.emit("#undef AIM")
	g.emit(aimMacro, g.aim)
	g.emit("volatile unsigned $spill[4], *$heap_spill;")
	g.emit("volatile unsigned $key, $victim, $chosen;")
	g.emit("volatile int $to_global[4], $to_local[4], $to_heap[4], $to_return[4];")
	g.emit("APART void $landed(void) { $strayed(); _exit(%d); }", g.small())
	g.emit("APART void $smash(unsigned k) {")
	g.emit("\tvoid *volatile room[2];")
	g.emit("\tAIM($to_return, room, (void **)__builtin_frame_address(0) + 1);")
	g.emit("\troom[$to_return[k] / 2] = $landed;")
	g.emit("}")
}

// aimStrays comes before the body. The heap's write lands in another block, or is seen by the checks.
func (g *generator) aimStrays() {
	if !g.has(strays) {
		return
	}
	g.emit("\tAIM($to_global, $spill, &%s);", g.oneOf("$victim", "$victim", g.global()))
	if g.has(heap) {
		g.emit("\t$heap_spill = malloc(16);")
		g.emit("\tAIM($to_heap, $heap_spill, %s);", g.oneOf("$block", "$block + 1", "$heap_spill + 4"))
	}
}

// lateStrays makes a key of two choices, has the paths meet, and then lets the key decide where a write goes.
// Its choices are on bits that no other statement looks at, so they always fork.
func (g *generator) lateStrays() {
	for i := range 2 {
		g.emit("if ($in[%d] & 4) $key += %d;", i, 1<<i)
	}
	g.statements(g.random.IntN(2))
	g.emit("if ($in[0] & 8) $chosen++;")
	g.removable(func() { g.strayWriteAt("$key % 4") })
	g.removable(func() { g.emit("if ($victim) $strayed();") })
}

func (g *generator) strayWrite() { g.strayWriteAt(g.recentPlace() + " % 4") }

func (g *generator) strayWriteAt(index string) {
	switch n := g.random.IntN(7); {
	case n == 0:
		g.emit("$smash(%s);", index)
	case n == 1:
		g.emit("{ volatile unsigned near[4], far = 0; AIM($to_local, near, &far); near[$to_local[%s]] = 1; $victim |= far; }", index)
	case n <= 3 && g.has(heap):
		g.emit("$heap_spill[$to_heap[%s]] = 9; if ($block[0] == 9) $victim = 1;", index)
	case n == 4: // no stray, but as easily overlooked: the outcome of a setcc
		g.emit("$chosen = %s == %d;", index, g.small())
	case n == 5:
		g.emit("if (%s == %d) $spill[$to_global[%d]] = 1;", index, g.small(), g.aim)
	default:
		g.emit("$spill[$to_global[%s]] = %d;", index, 1+g.random.IntN(3))
	}
}
