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
	g.emit("#undef AIM")
	g.emit(aimMacro, g.small())
	g.emit("volatile unsigned $spill[4], *$heap_spill;")
	g.emit("volatile int $to_global[4], $to_local[4], $to_heap[4], $to_return[4];")
	g.emit("APART void $landed(void) { $mark%d(); _exit(%d); }", g.random.IntN(markCount), g.small())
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
	g.emit("\tAIM($to_global, $spill, &%s);", g.global())
	if g.has(heap) {
		g.emit("\t$heap_spill = malloc(16);")
		g.emit("\tAIM($to_heap, $heap_spill, %s);", g.oneOf("$block", "$block + 1", "$heap_spill + 4"))
	}
}

func (g *generator) strayWrite() {
	switch n, index := g.random.IntN(5), g.recentPlace()+" % 4"; {
	case n == 0:
		g.emit("$smash(%s);", index)
	case n == 1:
		g.emit("{ volatile unsigned near[4]; AIM($to_local, near, &%s); near[$to_local[%s]] = %d; }", g.local(), index, g.small())
	case n == 2 && g.has(heap):
		g.emit("$heap_spill[$to_heap[%s]] = %d;", index, g.small())
	default:
		g.emit("$spill[$to_global[%s]] = %d;", index, g.small())
	}
}
