package strategy

// Relative returns a waiting entry that parted from e as late as any, or nil if none is near.
func (e *Entry) Relative() *Entry {
	const mostLevels = 16
	n := e.leaf
	for range mostLevels {
		if n.parent == nil {
			break
		}
		for _, child := range n.parent.children {
			if child != n {
				if found := child.someWaiting(); found != nil {
					return found
				}
			}
		}
		n = n.parent
	}
	return nil
}

// someWaiting takes one way down, which favours what forked off, since that is seldom running.
func (n *node) someWaiting() *Entry {
	for n.entry == nil {
		next := n.children[1]
		if next.entry != nil && !next.entry.IsWaiting() {
			next = n.children[0]
		}
		n = next
	}
	if !n.entry.IsWaiting() {
		return nil
	}
	return n.entry
}
