// Package strategy decides which waiting state runs next. docs/search.md lists the strategies.
//
// A strategy is used by one goroutine at a time. Shares are counted in work, a repeatable count of instructions and
// solver steps, so that a search with one job repeats for a seed.
//
// # The strategy auto
//
// Ma et al., in "Directed symbolic execution", advise Mix-CCBSE(KLEE) in turns with SDSE. But distance cannot see that
// a target needs a certain option, and most forks lie in quoting, number parsing and getopt. So lineages takes turns
// with those two, and is all of auto where there is no code to head for:
//   - Work is split evenly by the path that last found something new, then by place, branch side and condition.
//     What is untried goes first, and of that, the latest fork.
//   - A state runs only briefly unless it finds something new, and what it does after that is not charged.
//   - States that lead to no goal, or without any, to no uncovered code, get one pick in eight, mostly depth first.
//     That more than halves the memory of a search that finishes every path.
//   - Edges count as new again after each 100 million units of work, since the path that found one first may have
//     used up the input that what follows needs.
//
// bench/ablation measures what a member is worth. It showed no gain from sites and contexts beside lineages, from
// charging less near a target or for a plain input, from redrawing a witness's free bytes, from running the forks of
// a keyword's letters at once, or from shrinking the shares of the directed members as they work.
//
// # Call stacks
//
// The frames of a stack that is sought are waypoints. A state's distance is the way to the next call that its own
// stack lacks, plus the rest of the route. That also tells where a call through a pointer leads, and threads and
// handlers need no known way in. Where an abort of the allocator is sought, a path that writes further beyond a block
// than any before counts as having found something new.
package strategy
