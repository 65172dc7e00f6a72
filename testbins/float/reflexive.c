// Nothing is less than itself, and all but a NaN are at most themselves.
// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 8 => verdict=reached
// check: reach --to exit:9 -- @ --sym-stdin 8 => verdict=unreachable
#include <unistd.h>

int main(void) {
	unsigned long bits;
	if (read(0, &bits, sizeof bits) != sizeof bits)
		return 1;
	unsigned long less = bits, at_most = bits;
	__asm__("cmpltsd %0, %0" : "+x"(less));
	__asm__("cmplesd %0, %0" : "+x"(at_most));
	int is_nan = bits << 1 > 0x7fful << 53;
	if (less || !at_most != is_nan)
		return 9;
	return at_most ? 2 : 7;
}
