// Package suite adds cases that make a generated suite likelier to catch a regression. A case for each edge is not
// enough: its values are the plainest, and it often ends in a complaint before its effect is printed.
//
// # Traits
//
// A trait is something that a run does at one instruction of the program's own code:
//   - a comparison has its operands at the limit, just short of it, or further off on either side;
//   - arithmetic has a carry, or a result that is negative or needs more than 8, 16 or 32 bits;
//   - a read is of one entry of a small constant table;
//   - a block runs once, twice or more often;
//   - a switch on letters gets one letter, which it may leave to its default.
//
// A trait is worth more in a run that succeeds, prints, and prints varied text, since a change is then likelier to show.
// Traits depend on the input alone, so a resumed search learns them from its cases.
//
// # Candidates
//
// The candidates are a sample of the paths and mutants that have ended, and variants of the cases. To get those, a case is
// followed symbolically, and the solver is asked for each trait that is lacking: on the whole path if it can be had
// there, since that keeps the ending, and else on the path up to the instruction. Bytes are also drawn afresh within what the
// path allows.
//
// All this gets a small share of the work. Half goes to finding candidates, and half to making cases of those that add most.
package suite
