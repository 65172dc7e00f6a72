// Input becomes an argument and the environment of another program.
// build: gcc -O0; gcc -O2 -static
// check: reach --to exit:7 -- @ --sym-stdin 4 => verdict=reached stdin=exec
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

int main(int argc, char **argv) {
	if (argc > 1) return strcmp(argv[1], "ex") == 0 && strcmp(getenv("REST"), "ec") == 0 ? 7 : 0;
	char first[3] = "", rest[8] = "REST=";
	if (read(0, first, 2) != 2 || read(0, rest + 5, 2) != 2) return 1;
	return execle((char *)getauxval(AT_EXECFN), "again", first, NULL, (char *[]){rest, NULL});
}
