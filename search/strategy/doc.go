// Package strategy decides which waiting state runs next. docs/search.md lists the strategies.
//
// A strategy is used by one goroutine at a time. Shares are counted in work, a repeatable count of instructions and
// solver steps, so that a search with one job repeats for a seed.
//
// # The strategy auto
//
// Ma et al., in "Directed symbolic execution", advise Mix-CCBSE(KLEE) in turns with SDSE. On real programs those two
// succeed early or not at all, so their shares fade to a sixteenth of each other member's. Distance cannot see that a
// target needs a certain option, and most forks lie in quoting, number parsing and getopt. So the rest of the work is
// divided fairly instead, by sites, contexts and lineages:
//   - Work is split by place, then branch side, then condition, then by the condition on which the path last turned.
//     What is untried goes first, and of that, the path that has turned least often.
//   - A share is charged less for work near a target or near uncovered code, more for a repeat, and nothing for work
//     that finds something new.
//   - A state runs only briefly unless it finds something new.
//   - The side that a witness takes costs no query. Its free bytes are therefore sometimes redrawn, or taken from an
//     input that found something new near the target.
//   - When a loop compares the input with a keyword, the fork for each next letter runs at once.
//   - With no code to head for, a state that can reach no uncovered code gets one pick in eight.
//   - Edges count as new again after each 100 million units of work, since the path that found one first may have
//     used up the input that what follows needs.
//
// # Call stacks
//
// The frames of a stack that is sought are waypoints. A state's distance is the way to the next call that its own
// stack lacks, plus the rest of the route. That also tells where a call through a pointer leads, and threads and
// handlers need no known way in. States that fork at the last frame, on an address or a divisor, get a share of their
// own under auto. Where an abort of the allocator is sought, a path that writes further beyond a block than any
// before counts as having found something new.
package strategy
