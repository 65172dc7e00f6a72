package cfg

import "iter"

// An edge joins two instructions other than by a call.
type edge struct {
	from, to index
	kind     edgeKind
}

type edgeKind uint8

const (
	edgeNext edgeKind = iota // to the following instruction
	edgeJump
	edgeBranch
	edgeCase
	edgeLanding
	edgeRemoved
)

// A listedEdge is in a list at each end. Most edges need none: they lead from a plain instruction to the
// one that was decoded next, and are marked by the traits fallsOn and fallenInto.
type listedEdge struct {
	edge
	nextPred, nextSucc int32
}

func (r *recovery) addEdge(from, to index, kind edgeKind) {
	r.edgeCount++
	source, target := r.at(from), r.at(to)
	if source.flow == flowOn && to == from+1 && target.firstPred == 0 {
		source.traits |= fallsOn
		target.traits |= fallenInto
		return
	}
	n := r.edges.add()
	*r.edges.at(n) = listedEdge{edge{from, to, kind}, target.firstPred, source.firstSucc}
	source.firstSucc, target.firstPred = n, n
}

// preds yields the latest edge first, as succs does.
func (r *recovery) preds(i index) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		in := r.at(i)
		for n := in.firstPred; n != 0; {
			e := r.edges.at(n)
			if n = e.nextPred; e.kind != edgeRemoved && !yield(e.edge) {
				return
			}
		}
		if in.has(fallenInto) {
			yield(edge{i - 1, i, edgeNext})
		}
	}
}

func (r *recovery) succs(i index) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		in := r.at(i)
		for n := in.firstSucc; n != 0; {
			e := r.edges.at(n)
			if n = e.nextSucc; e.kind != edgeRemoved && !yield(e.edge) {
				return
			}
		}
		if in.has(fallsOn) {
			yield(edge{i, i + 1, edgeNext})
		}
	}
}

// listedEdges yields all edges that leave a call, jump or branch, and a few others.
func (r *recovery) listedEdges(yield func(edge) bool) {
	for n := int32(1); n < r.edges.count; n++ {
		if !yield(r.edges.at(n).edge) {
			return
		}
	}
}

// removeReturn takes away the edge from a call to the instruction after it.
func (r *recovery) removeReturn(call index) {
	for n := r.at(call).firstSucc; n != 0; n = r.edges.at(n).nextSucc {
		if e := r.edges.at(n); e.kind == edgeNext {
			e.kind = edgeRemoved
		}
	}
}

// onlyPred returns the instruction that leads to i, or zero if there are several or none, or calls lead there too.
func (r *recovery) onlyPred(i index) (only index) {
	if r.at(i).entry != noEntry {
		return 0
	}
	for e := range r.preds(i) {
		if only != 0 {
			return 0
		}
		only = e.from
	}
	return only
}
