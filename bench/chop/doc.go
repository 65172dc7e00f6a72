// Command chop measures chopped execution as its paper does: how much sooner it finds an error in a parser, and how
// much it adds to a test suite.
//
//	make bench-chop                              # one seed, and 10 s for each half
//	make bench-chop FULL=1 ARGS='-parallel 2'    # about twelve minutes
//	make bench-chop ARGS='-part augmentation -programs libyaml -strategies klee'
//
// It needs Debian 12 and gcc. A package that is not installed is unpacked into the cache. An interrupted run resumes,
// as long as binexec's source is the same. Each search has one job on one core. "Slices" counts the distinct slices,
// and "slice size" is the instructions that they keep, of those that they were cut from.
//
// # Finding an error
//
// testbins/chop/tree.c is a length-prefixed parser that builds a tree, compiled with -O2. It can read one byte past
// its input, as in the paper's figure 1. It was written for this benchmark, so that nearly all its forks lie in
// building the tree. It was fixed before the engine was written, but --skip auto was then tuned on it.
//
//	binexec reach -j1 --to crash --time 5s --strategy STRATEGY --skip SKIP --slice SLICE -- tree --sym-stdin 64
//
// A row is the run with the median time, of seeds 1 to 45. Seconds are of the whole command, start-up and native
// confirmation included. "Sooner" and "by work" divide the plain row by this one; > marks a bound, where plain search
// ran out of time. Pruning finishes subtrees depth first, which can come upon the error by itself; -prune off leaves
// each strategy alone.
//
// # Augmenting a test suite
//
// The subjects are Debian's bc 1.07.1, libyaml 0.2.5 and libosip2 5.3.0, with 32, 32 and 64 symbolic bytes of
// standard input. Each library is Debian's static build under a small driver, so its blocks count as the program's.
// Each figure is from one run, and a difference of a few percent can change its sign in the next. The columns are:
//   - blocks: all the basic blocks of the program.
//   - plain: those covered by cover --skip none in 20 s.
//   - plain, twice the time: the same in 40 s.
//   - plain, then chopped: the first run, and then 20 s of cover --in OUT --skip auto.
//   - plain, then plain: the same with --skip none, as a control for what starting from the cases does by itself.
//   - gain: "plain, then chopped" less "plain, twice the time".
//   - work: the ratio of the same two in work.
package main
