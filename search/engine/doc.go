// Package engine is the exploration loop: workers that run states in a strategy's order, and turn what they find
// into confirmed cases. It imports no technique. Each joins as a [Part], and package techniques lists them.
//
// A state is a path's machine state, and an entry follows it while it lives. A job is an entry that was picked to run.
// It takes one step or more, each up to a fork, the path's end or a limit on instructions.
//
// The scheduler hands out jobs under one lock: first those of the parts' explorers, then the strategy's. A worker
// passes a job through the filters, runs one step, and files the forks. A path that shows something new becomes a
// [Candidate]: its witness is run again from process start, then natively, and only then stored.
//
// A [Generator] makes concrete inputs in tasks of its own. The states and each generator get work by their yield,
// as package share has it. A search may have a [Backlog] of inputs in place of states.
//
// A state whose query is given up goes to the slow queue, which gets about a tenth of the work, and so does a
// path that runs long without forking. A query's limit grows with each retry, and after the last it is a gap.
//
// Exact states, which take back a shortcut, run when nothing else waits. A verdict needs there to be no state left
// and no gap.
package engine
