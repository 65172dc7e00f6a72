// The start-up code of -ffast-math flushes denormal numbers to zero.
//
// build: gcc -O2 -ffast-math
// check: reach --to exit:10 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:11 -- @ --sym-stdin 1 => verdict=unreachable
#include <string.h>
#include <unistd.h>

static volatile float small = 1e-30f, smaller = 1e-10f, product;

int main(void) {
	unsigned char byte;
	if (read(0, &byte, 1) != 1)
		return 1;
	product = small * byte;
	product *= smaller;
	float result = product;
	unsigned bits;
	memcpy(&bits, &result, sizeof bits);
	return bits == 0 && byte > 100 ? 10 : bits != 0 && bits < 1 << 23 ? 11 : 2;
}
