// Package heuristic guesses which waiting states are likely redundant, so that cover can give them less work. It
// follows section 3.6 of Bugrara and Engler, "Redundant state detection for dynamic symbolic execution".
//
// A sample of paths is traced, with a ninth of the work at most. Each is sliced backwards from the branches that have
// an uncovered side, which gives the locations that matter at each fork in its calling context. A state is likely
// redundant if, for each such branch, an earlier state at that fork had the same values there. It is judged before
// its query. Such states get a fifth of the work, and all of it when no other is left.
//
// Only data and control dependences are followed, so the guess may order states but must not drop them. Matches are
// coarser than the paper's: constraints on a symbolic value and branches inside the C library are ignored, and values
// are compared branch by branch. Otherwise few states of coreutils match.
package heuristic
