package concolic

import "math"

func (x *explorer) numberLandmarks(addrs []uint64) {
	x.landmarks = map[uint64]uint8{}
	for i, addr := range addrs[:min(len(addrs), math.MaxUint8)] {
		x.landmarks[addr] = uint8(i + 1)
	}
}

// distance returns that of the last run from the targets: by the landmarks that it missed, and then by its nearest new edge.
func (w *worker) distance() uint32 {
	const blocksPerLandmark = 1 << 20
	if len(w.landmarks) == 0 {
		return w.nearest
	}
	return uint32(len(w.landmarks)-int(w.hits.progress))*blocksPerLandmark + min(w.nearest, blocksPerLandmark-1)
}
