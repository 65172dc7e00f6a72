// Package blockers says which branches keep a search from the largest parts of the code that it has not covered, and why.
//
// A candidate is an edge from a block that has run to one that has not. Behind it is the uncovered code that the graphs
// lead to from there, through calls and into libraries, but not through calls of unknown targets. Many candidates lead
// to the same code, so they are chosen greedily, each for what those before it leave. The choice goes by an even sample
// of that code, which keeps it quick; the sizes of those chosen are then counted.
//
// The reasons come from reading the code before the branch, and from the summary's gaps and missing files. Nothing is run.
package blockers
