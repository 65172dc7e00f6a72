// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 4 => verdict=reached stdin=temp
// check: reach --to exit:8 -- @ --sym-stdin 4 => verdict=reached
// check: reach --to exit:9 -- @ --sym-stdin 4 => verdict=unreachable
#include <unistd.h>

int main(void) {
	int n;
	if (read(0, &n, sizeof n) != sizeof n)
		return 1;
	volatile double wide = n;
	volatile float narrow = n;
	if (wide == 0.5 || (int)wide != n)
		return 9;
	if ((long)(wide * 1.8 + 32) == 3395191690)
		return 7;
	if (n > 0 && n < 16777218 && (int)narrow != n)
		return 8;
	return 2;
}
