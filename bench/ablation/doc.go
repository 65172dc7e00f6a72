// Command ablation measures what each part of the default search is worth, by leaving it out.
//
//	make bench-ablation                             # under ten minutes
//	make bench-ablation FULL=1 ARGS='-parallel 2'   # more seeds and targets; about twenty
//	make bench-ablation ARGS='-tables reach'
//
// It needs Debian 12. The subjects are Debian's stripped programs, on none of which binexec was tuned. Each search has
// one job and the same work, so it repeats exactly, however busy the machine. Nothing runs natively. Results are kept
// in the cache directory for each build, so an interrupted table goes on where it stopped.
//
// There is a row for each technique and each member of the strategy auto. The first row leaves nothing out. Nor does
// the second, which takes other seeds and so shows the noise.
//
// For cover, the first row is the blocks that the cases cover, as the mean of the seeds, and the others are the
// change. The last column is the geometric mean of the ratios.
//
// For reach, the targets are blocks that a cover with yet another seed gets to late, evenly spaced by address. So they
// differ between builds, and only the rows of one table compare. Each is sought by itself. The work is a geometric
// mean, in which a miss counts as the limit. A change of less than twice its standard error may be chance.
package main
