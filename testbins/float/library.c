// build: gcc -O0; gcc -O2
// check: reach --to exit:7 -- @ --sym-stdin 8 => verdict=reached
#include <math.h>
#include <unistd.h>

int main(void) {
	double x;
	if (read(0, &x, sizeof x) != sizeof x)
		return 1;
	return x > 1 && x < 100 && floor(x) == 42 && fabs(log(x) - 3.75) < 1e-6 ? 7 : 2;
}
