// Command ablation measures what each part of cover's default search is worth, by leaving it out.
//
//	make bench-ablation                             # one seed; under ten minutes
//	make bench-ablation FULL=1 ARGS='-parallel 2'   # three seeds, and longer; about twenty
//
// It needs Debian 12. The subjects are Debian's stripped programs, on none of which binexec was tuned. Each search has
// one job and the same work, so it repeats exactly, however busy the machine. Nothing runs natively.
//
// The first row is the blocks that the cases cover, as the mean of the seeds. The others are the change when one part
// is left out. The second row leaves nothing out and takes other seeds, which shows the noise. The last column
// is the geometric mean of the ratios.
package main
