// Input goes through musl's stdio, heap and number parsing.
// build: musl-gcc -O2; musl-gcc -O0 -static
// check: reach --to exit:7 -- @ --sym-stdin 7 => verdict=reached stdin=musl125
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
	char *line = malloc(16);
	if (!fgets(line, 16, stdin) || strncmp(line, "musl", 4) != 0 || atoi(line + 4) != 125) return 0;
	printf("%s\n", line);
	return 7;
}
