// Package diff finds inputs on which two builds of a program behave differently, or shows that there is none.
//
// Two searches propose inputs. The pair search follows each path of the old build to its end, goes on with the new
// build under that path's condition, and asks the solver whether the two can end differently. Only it can prove the
// builds equal. Its paths print quietly, as package printing describes, and their exact twins, on which the proof rests,
// get a quarter of the work until no other is left. The other search is that of cover, on each build in turn, which
// gets further in a large program and needs no stated input.
//
// Both are helped by knowing where the code has changed. Functions are matched by name, else by a hash of their code
// without addresses, else by their strings and imports, and from those along calls and the order in the file. The blocks
// that have no equal in the partner are the targets of a search as by reach, and a pair then follows each input that gets to one.
//
// The triage runs each proposed input on both builds in the model. A difference of a new cause is confirmed on the real
// CPU and shrunk. Both builds get the same argv[0], so a program's name in its messages is no difference.
package diff
