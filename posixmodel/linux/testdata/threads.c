#include "show.h"
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile int flag, turn, first, second;
static __thread int own = 5;
static pthread_t leader;

static pthread_t start(void *(*function)(void *), long argument) {
	pthread_t thread;
	pthread_create(&thread, NULL, function, (void *)argument);
	return thread;
}

static long join(pthread_t thread) {
	void *result;
	pthread_join(thread, &result);
	return (long)result;
}

static void *take_turn(void *mine) {
	pthread_mutex_lock(&lock);
	while (turn != (long)mine) pthread_cond_wait(&changed, &lock);
	printf("turn %d in thread %d of %d, own %d\n", turn++, gettid(), getpid(), own++);
	pthread_cond_broadcast(&changed), pthread_mutex_unlock(&lock);
	return mine;
}

static void *spin(void *unused) {
	for (flag = 1; flag != 2;) {}
	return NULL;
}

static void cleanup(void *text) { puts(text); }

static void *doze(void *unused) {
	pthread_cleanup_push(cleanup, "cancelled");
	sleep(1000);
	pthread_cleanup_pop(0);
}

static void *hold(void *unused) { return (void *)(long)pthread_mutex_lock(&robust); }
static void *queue(void *unused) { return (void *)syscall(SYS_futex, &first, FUTEX_WAIT_BITSET, 0, NULL, NULL, 4); }
static void name(int signal) { flag = gettid(); }

static void *outlive(void *unused) {
	join(leader), puts("the first thread has gone");
	start(doze, 0);
	exit(4);
}

int main(void) {
	pthread_t threads[4];
	for (int i = 0; i < 4; i++) threads[i] = start(take_turn, 3 - i);
	for (int i = 0; i < 4; i++) SHOW(join(threads[i]));
	pthread_t thread = start(spin, 0);
	while (!flag) {}
	signal(SIGUSR1, name), pthread_kill(thread, SIGUSR1);
	while (flag == 1) sched_yield();
	SHOW(flag), flag = 2, join(thread);
	thread = start(doze, 0), usleep(1000), pthread_cancel(thread), SHOW(join(thread));

	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind), pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST), pthread_mutex_init(&robust, &kind);
	join(start(hold, 0)), SHOW(pthread_mutex_lock(&robust));
	thread = start(queue, 0);
	SHOW(syscall(SYS_futex, &first, FUTEX_CMP_REQUEUE, 0, 1, &second, 1));
	while (!syscall(SYS_futex, &first, FUTEX_CMP_REQUEUE, 0, 1, &second, 0)) {}
	SHOW(syscall(SYS_futex, &second, FUTEX_WAKE_BITSET, 1, NULL, NULL, 3));
	SHOW(syscall(SYS_futex, &second, FUTEX_WAKE_BITSET, 1, NULL, NULL, 6)), SHOW(join(thread));

	sem_t *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sem_init(shared, 1, 0);
	SHOW(sem_timedwait(shared, &(struct timespec){1, 0}));
	if (!fork()) usleep(1000), sem_post(shared), _exit(0);
	SHOW(sem_wait(shared));
	leader = pthread_self(), start(outlive, 0);
	pthread_exit(NULL);
}
