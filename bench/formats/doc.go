// Command formats measures how soon binexec seeds, from nothing, writes a file that a program accepts and that has content.
//
//	make bench-formats   # twelve programs, 60 s each at most
//
// It needs Debian 12, a working sandbox, and the packages gzip, bzip2, xz-utils, zstd, unzip, tar,
// libjpeg-turbo-progs, giflib-tools, libtiff-tools, pngcheck, tcpdump and libxml2-utils.
//
// The programs are Debian's stripped binaries. Each file of the corpus is run natively, in the sandbox. It counts if the
// program exits with 0 and itself shows content: a decompressed byte, a member, an image, a packet, or an element
// inside another. The commands and judges in formats.go were fixed before any tuning, and every third is held out of it.
//
// A trial ends at the first such file. Times are of the processor, on one core.
package main
