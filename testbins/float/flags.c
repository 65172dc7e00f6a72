// Exception flags follow the input, in both units, and outlast a signal's handler.
//
// build: gcc -O0; gcc -O2 -static; musl-gcc -O2 -static
// check: reach --to exit:10 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:11 -- @ --sym-stdin 1 => verdict=reached stdin=d
// check: reach --to exit:12 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:13 -- @ --sym-stdin 1 => verdict=unreachable
#include <fenv.h>
#include <float.h>
#include <signal.h>
#include <unistd.h>

static volatile double result;
static volatile long double extended;

static void handle(int number) { result = 0.0 / (number - SIGUSR1); }

int main(void) {
	unsigned char byte;
	if (read(0, &byte, 1) != 1)
		return 1;
	signal(SIGUSR1, handle);
	feclearexcept(FE_ALL_EXCEPT);
	result = 1.0 / byte;
	extended = 1.0L / (byte - 'd');
	raise(SIGUSR1);
	if (fetestexcept(FE_INVALID | FE_OVERFLOW))
		return 13;
	if (fetestexcept(FE_DIVBYZERO))
		return byte == 0 ? 10 : 11;
	result = DBL_MAX / 200 * byte;
	return fetestexcept(FE_OVERFLOW) ? 12 : 2;
}
