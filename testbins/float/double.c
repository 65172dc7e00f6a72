// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 16 => verdict=reached
// check: reach --to exit:8 -- @ --sym-stdin 16 => verdict=reached
#include <math.h>
#include <unistd.h>

int main(void) {
	double v[2];
	if (read(0, v, sizeof v) != sizeof v)
		return 1;
	double x = v[0], y = v[1];
	if (x > 0 && x < 1e-10 && 1024 + x == 1024 && isinf(y / x))
		return 8;
	if (x < 0 && x * x - 3 * x == 1720 && fabs(sqrt(y) / x + 2.5) < 1e-9)
		return 7;
	return 2;
}
