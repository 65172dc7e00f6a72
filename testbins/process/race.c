// Whether a timer ends a sleep depends on how long the input says to sleep.
// build: gcc -O1
// check: reach --to exit:7 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:0 -- @ --sym-stdin 1 => verdict=reached
#include <signal.h>
#include <unistd.h>

static void ring(int signal) { _exit(7); }

int main(void) {
	unsigned char byte;
	if (read(0, &byte, 1) != 1) return 1;
	signal(SIGALRM, ring);
	ualarm(300000, 0);
	sleep(byte & 3);
}
