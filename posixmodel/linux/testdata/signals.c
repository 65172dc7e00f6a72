#include "show.h"
#include <setjmp.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <ucontext.h>

static char room[65536];
static sigjmp_buf back;
static volatile int count;
static int ends[2];

static long blocked(void) {
	sigset_t set;
	sigprocmask(SIG_BLOCK, NULL, &set);
	return *(long *)&set;
}

static void report(int signal, siginfo_t *info, void *data) {
	ucontext_t *context = data;
	stack_t stack;
	sigaltstack(NULL, &stack);
	printf("signal %d code %d from %d value %d, mask %lx then %lx, stack %d %d, mxcsr %x\n", signal, info->si_code, info->si_pid,
	       info->si_value.sival_int, blocked(), *(long *)&context->uc_sigmask, stack.ss_flags,
	       (char *)&stack - room < sizeof room, context->uc_mcontext.fpregs->mxcsr & ~0x3f);
}

static void escape(int signal, siginfo_t *info, void *data) {
	greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
	printf("fault %d code %d at %p, trap %lld\n", signal, info->si_code,
	       info->si_addr == (void *)registers[REG_RIP] ? NULL : info->si_addr, registers[REG_TRAPNO]);
	siglongjmp(back, 1);
}

static void rewrite(int signal, siginfo_t *info, void *data) {
	mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;
	printf("flags %llx, xmm3 %x\n", context->gregs[REG_EFL] & 0xcd5, context->fpregs->_xmm[3].element[0]);
	context->gregs[REG_RIP] += 2;
	context->gregs[REG_RAX] += 100;
	context->gregs[REG_EFL] ^= count;
	context->fpregs->_xmm[3].element[0]++;
}

static void compute(int signal, siginfo_t *info, void *data) {
	struct _libc_fpstate *saved = ((ucontext_t *)data)->uc_mcontext.fpregs;
	printf("x87 %x %x %x %x, %Lf\n", saved->cwd, saved->swd & 0x3800, saved->ftw, saved->_st[1].exponent, signal / 3.0L);
	((ucontext_t *)data)->uc_mcontext.gregs[REG_RIP] += 2;
}

static void tally(int signal, siginfo_t *info, void *data) { count++; }
static void feed(int signal, siginfo_t *info, void *data) { write(ends[1], "x", 1); }

static void on(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
	sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static void soon(int interval) { setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, 20000}}, NULL); }

static int descend(int depth) {
	volatile char frame[9000];
	frame[0] = depth;
	return descend(depth + 1) + frame[0];
}

static void handlers(void) {
	sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
	on(SIGUSR1, report, 0), on(SIGUSR2, report, SA_ONSTACK | SA_NODEFER | SA_RESETHAND), on(40, report, 0);
	SHOW(raise(SIGUSR1)), SHOW(kill(getpid(), SIGUSR2)), SHOW(signal(SIGUSR2, SIG_IGN) == SIG_DFL);
	sigset_t all, none;
	sigfillset(&all), sigemptyset(&none);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < 2; i++)
		sigqueue(getpid(), 40, (union sigval){i + 7}), kill(getpid(), SIGUSR1);
	SHOW(sigsuspend(&none)), SHOW(blocked());
	siginfo_t info;
	SHOW(sigtimedwait(&all, &info, &(struct timespec){0, 1000}));
	raise(SIGTERM), raise(SIGHUP);
	SHOW(sigwaitinfo(&all, &info)), SHOW(info.si_pid);
	struct signalfd_siginfo record;
	SHOW(read(signalfd(-1, &all, 0), &record, sizeof record)), SHOW(record.ssi_signo), SHOW(record.ssi_pid);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void faults(void) {
	on(SIGSEGV, escape, SA_ONSTACK), on(SIGFPE, escape, 0), on(SIGBUS, escape, 0), on(SIGTRAP, escape, 0);
	int fd = open("data", O_RDONLY);
	volatile char *page = mmap((void *)0x10000000, 8192, PROT_READ, MAP_PRIVATE, fd, 0);
	volatile int zero = 0;
	if (!sigsetjmp(back, 1)) *(volatile int *)NOWHERE = 1;
	if (!sigsetjmp(back, 1)) page[1] = 1;
	if (!sigsetjmp(back, 1)) SHOW(page[4095]), SHOW(page[4096]);
	if (!sigsetjmp(back, 1)) *(volatile int *)(1UL << 60) = 1;
	if (!sigsetjmp(back, 1)) SHOW(7 / zero);
	if (!sigsetjmp(back, 1)) asm("int3");
	on(SIGILL, rewrite, 0);
	for (count = 0; count < 2; count++) {
		long value = 5, vector;
		char carry;
		asm volatile("movq %0, %%xmm3; cmp $6, %0; ud2; setc %1; movq %%xmm3, %2" : "+a"(value), "=q"(carry), "=r"(vector)::"xmm3", "cc", "memory");
		printf("%ld %d %ld\n", value, carry, vector);
	}
	long double sum;
	on(SIGILL, compute, 0);
	asm volatile("fldpi; fld1; ud2; faddp" : "=t"(sum)::"st(1)", "memory");
	printf("%.18Lf\n", sum);
}

static void interruptions(void) {
	char byte;
	struct timespec left;
	pipe(ends);
	on(SIGALRM, feed, SA_RESTART), soon(0);
	SHOW(read(ends[0], &byte, 1));
	on(SIGALRM, tally, 0), soon(0);
	SHOW(read(ends[0], &byte, 1));
	on(SIGALRM, tally, SA_RESTART), soon(0);
	SHOW(nanosleep(&(struct timespec){9, 900000000}, &left)), SHOW(left.tv_sec);
	soon(0), SHOW(poll(NULL, 0, -1));
	count = 0, soon(5000);
	while (count < 3) {}
	SHOW(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	timer_t timer;
	SHOW(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1, .sigev_value = {42}}, &timer));
	SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20000000}}, NULL));
	SHOW(pause()), SHOW(timer_delete(timer)), SHOW(timer_delete(timer));
	on(SIGPIPE, report, 0), close(ends[0]);
	SHOW(write(ends[1], "x", 1));
}

int main(void) {
	handlers(), faults(), interruptions();
	fflush(stdout);
	on(SIGSEGV, escape, 0);
	return descend(0);
}
