// Package directed is call-chain-backward symbolic execution (Ma et al., "Directed symbolic execution", 2011) for
// binaries. The paper's shortest-distance search is the strategy sdse, in package strategy.
//
// It starts in the function that holds a target, knowing nothing of its arguments or of the program's data, and
// records the branches of each path that gets there. Then it starts in that function's callers. A state that enters a
// function with such paths gets a follower for each, which takes only the recorded branches. A follower of a state
// that began at the program's start is a real path.
//
// Nothing found here is trusted: it only proposes inputs, and counts as no path, gap or proof.
//
// A function starts from the process as it stands at main. Its argument registers and six stack words are symbolic,
// and the program's writable data becomes so when it is touched, except words that already point somewhere. An
// unknown word becomes a pointer to a fresh object when it is first used as the base of an address, unless the path
// has found it null. The branches that are recorded are those outside the runtime, concrete ones too; a follower
// searches library calls afresh.
//
// It departs from the paper in three ways:
//   - Up to 64 states are kept as they enter each function, and joined with paths that are found later. The paper's
//     mixed search loses a path that comes too late.
//   - A function one call nearer to main gets four times the work, not all of it.
//   - If the backward search dies out, main starts anyway.
package directed
