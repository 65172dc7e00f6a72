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
//   - a switch on letters gets one letter, which it may leave to its default;
//   - the input is just inside a limit that makes its neighbour fail;
//   - the effect of a block shows: if the small numbers that it leaves are changed, so is the output or the status.
//
// A trait is worth more in a run that succeeds, prints, and prints varied text, since a change is then likelier to show.
// A resumed search learns the traits from its cases.
//
// # Candidates
//
// The candidates are a sample of the paths and mutants that have ended, and variants of the cases. To get those, a case is
// followed symbolically, and the solver is asked for each trait that is lacking: on the whole path if it can be had
// there, since that keeps the ending, and else on the path up to the instruction. Bytes are also drawn afresh within what the
// path allows. For a block whose effect shows in no case, the data of its case is redrawn and its arguments are spliced.
//
// All this gets a small share of the work, of which a part goes to making cases of the candidates that add most.
package suite
