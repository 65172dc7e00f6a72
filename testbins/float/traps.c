// An unmasked exception raises SIGFPE, with its cause. The x87 does so at its next instruction.
//
// build: gcc -O0; gcc -O2 -static
// check: reach --to exit:3 -- @ --sym-stdin 1 => verdict=reached stdin=z
// check: reach --to exit:4 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:7 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:5 -- @ --sym-stdin 1 => verdict=unreachable
// check: reach --to signal:FPE -- @ uncaught --sym-stdin 1 => verdict=reached
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

static volatile double result;
static volatile long double extended;

static void handle(int number, siginfo_t *info, void *context) { _exit(info->si_code); }

int main(int argc, char **argv) {
	unsigned char byte;
	if (read(0, &byte, 1) != 1)
		return 1;
	if (argc == 1)
		sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, 0);
	feenableexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_INVALID | FE_UNDERFLOW);
	result = 1.0 / (byte - 'z');
	extended = LDBL_MAX / 200 * byte;
	result = sqrt(byte - 3);
	return 0;
}
