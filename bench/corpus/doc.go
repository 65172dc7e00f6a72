// Command corpus sets seeds alone against AFL++ with CmpLog, both from a corpus of real files.
//
//	make bench-corpus ARGS='-parallel 2'    # about thirteen minutes
//	make bench-corpus ARGS='-programs expat -tools binexec -time 30s'
//
// It needs Debian 12, a working sandbox, gcc, make, dpkg-dev, afl++, binutils, ca-certificates, libexpat1-dev,
// libgif-dev, libpng-dev, libyaml-dev, libtasn1-6-dev and zlib1g-dev. The first run takes a few minutes more, to
// instrument Debian's source with afl-clang-fast. binexec sees only Debian's readelf -a, or a stripped driver of
// bench/peers/parsers linked to Debian's shared library.
//
// A corpus is at most 16 files of up to 64 KiB, taken at even steps from: installed objects, libraries and programs;
// libxml2's examples and tests; giflib's pictures; PngSuite; libyaml's examples; and Mozilla's root certificates.
//
// Each tool has one core for 120 s by the clock, in one run. afl-fuzz runs in the sandbox with the fork server, and
// fuzzes the logging build itself, as in bench/seeds. binexec runs seeds --in with one job. Edges are those of the
// plain instrumented build by afl-showmap, over the given files and what the tool kept.
//
// The seconds run from binexec's start until it wrote the file with which its corpus, in the order of writing, has as
// many edges as AFL++ has at the end. They need not be the same edges.
//
// Every third parser, marked †, is left out when binexec is tuned. An interrupted sweep resumes, and the results of
// AFL++ outlast a change to binexec.
package main
