// Package printing keeps the printing of symbolic data from forking on each digit and character.
//
// Where nothing is likely to depend on what a call prints, its operands are replaced by their values under the
// witness, and the real function runs. The path gains no constraint. A program can still tell, by ftell say, so this
// is an approximation: the first such call on a path leaves an exact state, which waits. In a search that never runs
// out of states, only concrete runs and mutants find what depends on the length of earlier output.
//
// This holds for printf, fprintf, their v and _chk forms, error, err, warn, puts, fputs and fwrite, to standard
// output or error. A static, stripped program has no names for them. A call is exact if:
//   - the stream has been redirected, or the caller uses the count for more than a test of its sign;
//   - the format is symbolic, or has %n, numbered operands or wide characters;
//   - a string's address is symbolic, or the string may run out of its block.
package printing
