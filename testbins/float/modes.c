// The control registers decide results, also where the input sets them.
//
// build: gcc -O0 -frounding-math; gcc -O2 -frounding-math -static
// check: reach --to exit:10 -- @ --sym-stdin 2 => verdict=reached
// check: reach --to exit:11 -- @ --sym-stdin 2 => verdict=reached
// check: reach --to exit:12 -- @ --sym-stdin 2 => verdict=reached
// check: reach --to exit:13 -- @ --sym-stdin 2 => verdict=reached
// check: reach --to signal:FPE -- @ --sym-stdin 2 => verdict=reached
#include <fpu_control.h>
#include <unistd.h>
#include <xmmintrin.h>

static volatile float small = 1e-30f, smaller = 1e-10f, denormal = 1e-40f, one = 1;
static volatile long double three = 3;

int main(void) {
	unsigned short word;
	if (read(0, &word, sizeof word) != sizeof word)
		return 1;
	fpu_control_t control = 0x7f | (word & 3) << 8;
	_FPU_SETCW(control);
	_mm_setcsr(word);
	if (denormal == 0)
		return 10;
	if (small * smaller == 0)
		return 11;
	if (one + small > 1)
		return 12;
	return 1 / three == (float)(1 / three) ? 13 : 2;
}
