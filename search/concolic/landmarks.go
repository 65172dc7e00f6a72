package concolic

import "math"

func (x *explorer) numberLandmarks(addrs []uint64) {
	x.landmarks = map[uint64]uint8{}
	for i, addr := range addrs[:min(len(addrs), math.MaxUint8)] {
		x.landmarks[addr] = uint8(i + 1)
	}
}

// distanceOf returns that of the last run from the targets. Only the first few at a front go before all others, since it may be a dead end.
func (w *worker) distanceOf(n novelty) uint32 {
	const few = 32
	if 0 < n.placeAtFront && n.placeAtFront <= few {
		return 0
	}
	return w.nearest
}
