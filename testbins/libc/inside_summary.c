// A target inside a routine that has a summary is still met: musl's strchr calls strchrnul.
// build: musl-gcc -O1 -fno-builtin -static
// check: reach --to strchrnul -- @ --sym-arg 2 => verdict=reached
#include <string.h>

int main(int argc, char **argv) { return strchr(argv[1], argv[1][0] ^ 1) != NULL; }
