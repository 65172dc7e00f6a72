// Package checkpoint keeps what a search needs to go on after it has ended, however it ended.
//
// A checkpoint is checkpoint.json, of format 1, and the files that it lists, each named by its hash. Files are
// replaced by renaming and are not synced: a kill or a full disk leaves the last checkpoint whole, but a loss
// of power may not. Work since then is done again, and must count no path and write no case twice.
//
// A state is saved as its log of decisions and its witness, which mean the same only to the build that wrote
// them. It is rebuilt by running the program along that log, with no query. What no verdict rests on, such as
// what pruning has learnt, need not be saved.
package checkpoint
