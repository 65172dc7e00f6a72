// What the C library does for its threads costs no verdict, where its functions have names.
// build: gcc -O1 -pthread
// check: cover --input none -- @ => verdict=exhausted
// check: reach --input none --to stdout:21 -- @ => verdict=unknown 'gap=a race for'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *print(void *number) {
	printf("%ld", (long)number);
	pthread_exit(number);
}

static void *delegate(void *number) {
	pthread_t thread;
	pthread_create(&thread, NULL, print, number);
	usleep(1000);
	pthread_join(thread, &number);
	return number;
}

int main(void) {
	pthread_t one, other;
	void *first, *second;
	pthread_create(&one, NULL, delegate, (void *)1);
	pthread_create(&other, NULL, delegate, (void *)2);
	usleep(5000);
	pthread_join(one, &first);
	pthread_join(other, &second);
	return first == second;
}
