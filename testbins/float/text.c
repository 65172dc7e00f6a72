// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 4 => verdict=reached stdin=37.5
#include <stdlib.h>
#include <unistd.h>

int main(void) {
	char text[5] = {0};
	if (read(0, text, 4) != 4)
		return 1;
	return strtod(text, NULL) * 2 + 1 == 76 ? 7 : 2;
}
