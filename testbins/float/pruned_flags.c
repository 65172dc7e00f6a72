// Arithmetic in 2^24 paths is irrelevant while libm only saves and restores its flags, and relevant once they are tested.
//
// build: gcc -O0
// check: reach --to exit:9 -- @ --sym-stdin 24 => verdict=unreachable
// check: reach --to exit:8 -- @ tested --sym-stdin 24 => verdict=reached
#include <fenv.h>
#include <math.h>
#include <unistd.h>

static volatile double result, angle = 0.7;

int main(int argc, char **argv) {
	unsigned char bytes[24];
	if (read(0, bytes, sizeof bytes) != sizeof bytes)
		return 1;
	for (int i = 0; i < sizeof bytes; i++)
		if (bytes[i] > 100)
			result = 1.0 / (i - 20);
		else
			result = bytes[i] / 3.0;
	result = sin(angle) + nearbyint(angle);
	if (argc > 1 && fetestexcept(FE_DIVBYZERO))
		return 8;
	return result > 5 ? 9 : 0;
}
