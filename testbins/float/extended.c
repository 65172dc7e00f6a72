// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 10 => verdict=reached
// check: reach --to exit:8 -- @ --sym-stdin 10 => verdict=reached
// check: reach --to exit:9 -- @ --sym-stdin 10 => verdict=unreachable
#include <math.h>
#include <unistd.h>

int main(void) {
	long double x = 0;
	if (read(0, &x, 10) != 10)
		return 1;
	if (x > 10 && x * 3 < 5)
		return 9;
	if (x > 1 && (double)x == 1) // only with more than 53 bits
		return 8;
	if (x > 0 && (long)(x / 7) == 123456789 && sqrtl(x) > 29397.2367L)
		return 7;
	return 2;
}
