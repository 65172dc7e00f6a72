// Dies in the way that its argument names.
#include <alloca.h>
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEPT __attribute__((noinline))
volatile int sink, zero;
char *volatile bad = (char *)8;
void (*volatile pointer)(void);

KEPT void null_read(void) { sink = *bad; }
KEPT void *nested(void *unused) { null_read(); sink++; return unused; }
KEPT void divide(void) { sink = sink / zero; }
KEPT void call(unsigned long to) { pointer = (void (*)(void))to; pointer(); sink++; }
KEPT void handler(int signal) { assert(signal == 0); sink++; }
KEPT int compare(const void *a, const void *b) { nested(0); return a < b; }
KEPT void recurse(void) { volatile char pad[200]; pad[0] = 1; if (!zero) recurse(); sink = pad[0]; }

// Its frame address is a DWARF expression.
KEPT void realigned(int size) {
	_Alignas(64) volatile char block[64];
	volatile char *more = alloca(size);
	block[0] = more[0] = 1;
	nested(0);
	sink = block[0];
}

KEPT void smash(unsigned long with) { ((volatile unsigned long *)__builtin_frame_address(0))[1] = with; }

int main(int argc, char **argv) {
#define ON(name) if (!strcmp(argv[1], name))
	pthread_t thread;
	static char other_stack[1 << 16];
	int pair[2] = {0};
	ON("null") nested(0);
	ON("divide") divide();
	ON("assert") handler(1);
	ON("trap") __asm__ volatile("int3");
	ON("strlen") sink = strlen(bad);
	ON("printf") printf("%d %s.", argc, bad);
	ON("null-call") call(0);
	ON("data-call") call((unsigned long)&sink);
	ON("wild-call") call(0x4141414141414141);
	ON("smash") smash(0x414141);
	ON("wild-smash") smash(0x4141414141414141);
	ON("callback") qsort(pair, 2, sizeof *pair, compare);
	ON("realigned") realigned(argc);
	ON("overflow") recurse();
	ON("vdso") clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)bad);
	ON("thread") pthread_create(&thread, 0, nested, 0), pthread_join(thread, 0);
	ON("handler") {
		sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
		sigaction(SIGFPE, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
		divide();
	}
	ON("survived") signal(SIGUSR1, SIG_IGN), raise(SIGUSR1), signal(SIGUSR1, SIG_DFL), sink++, raise(SIGUSR1);
#ifndef STATIC
	ON("dlopen") ((double (*)(double, void *))dlsym(dlopen("libm.so.6", RTLD_NOW), "modf"))(1.5, bad);
#endif
	return sink;
}
