// The C library saves and restores the control registers, which costs no path while nothing tests the flags.
//
// build: gcc -O0; gcc -O2 -static
// check: reach --to exit:9 --prune off -- @ --sym-stdin 1 => verdict=unreachable paths=2
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static volatile double result, angle = 0.7;
static volatile long double extended;

int main(void) {
	unsigned char byte;
	if (read(0, &byte, 1) != 1)
		return 1;
	result = 1.0 / byte;
	extended = 1.0L / byte;
	printf("%f %f %f\n", sin(angle), tan(angle), nearbyint(angle));
	extended = nearbyintl(angle) + expl(angle) + fmodl(angle, 0.1L);
	if (result > 0.5)
		write(1, "large\n", 6);
	return result < 0 ? 9 : 0;
}
