// Input crosses signals: as a zero divisor, in a register that a handler changes, and in the flags.
// build: gcc -O0; gcc -O2 -static
// check: reach --to exit:7 -- @ --sym-stdin 3 => verdict=reached stdin=sig
#define _GNU_SOURCE
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

static unsigned char text[3];

static void skip(int signal, siginfo_t *info, void *context) {
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	registers[REG_RAX] += 3;
	registers[REG_RIP] += 2;
}

static void divided(int signal) {
	long value = text[1], other = text[2];
	char same;
	__asm__ volatile("cmp $'g', %2; ud2; sete %1" : "+a"(value), "=q"(same) : "r"(other) : "cc");
	_exit(value == 'l' && same ? 7 : 0);
}

int main(void) {
	sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
	signal(SIGFPE, divided);
	if (read(0, text, 3) != 3) return 1;
	volatile int quotient = 1000 / (text[0] - 's');
	return quotient & 1;
}
