// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 8 => verdict=reached
// check: reach --to exit:9 -- @ --sym-stdin 8 => verdict=unreachable
#include <math.h>
#include <unistd.h>

int main(void) {
	volatile float v[2];
	if (read(0, (void *)v, sizeof v) != sizeof v)
		return 1;
	if (v[0] * v[0] < 0)
		return 9;
	if (v[0] * 3.3f + 1.0f != -48.5f || !(v[1] > 0) || sqrtf(v[1] + 13.0f) != 4.25f)
		return 2;
	return 7;
}
