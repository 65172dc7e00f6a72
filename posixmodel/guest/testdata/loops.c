// Runs the loop that its argument names.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long turns;
static volatile int flag;

static void *spin(void *unused) {
	for (;;) turns++;
}

static void *raise_flag(void *unused) {
	sleep(5);
	flag = 1;
	return NULL;
}

static void make_file(void) {
	close(creat("scratch", 0644));
	unlink("scratch");
	for (volatile int i = 0; i < 2000; i++) {}
}

__attribute__((noinline)) static int goes_on(void) { return ++turns < 1000000000; }

int main(int argc, char **argv) {
	pthread_t thread;
#define LOOP(name) if (!strcmp(argv[1], name))
	LOOP("empty") for (;;) {}
	LOOP("counter") spin(NULL);
	LOOP("end-of-file") while (getchar() != '\n') turns++;
	LOOP("narrow") for (volatile unsigned char i = 0; i < 300; i++) turns += i;
	LOOP("even") for (volatile unsigned i = 0; i != 7; i += 2) {}
	LOOP("rare-branch") for (unsigned long i = 0;; i++) if (i % 1024 == 0) flag = !flag; else turns++;
	LOOP("ring") {
		void **first = malloc(8), **at = first;
		for (int i = 0; i < 36; i++) at = *at = malloc(8);
		for (*at = first; at; at = *at) turns++;
	}
	LOOP("child") fork() ? wait(NULL) : spin(NULL) != NULL;
	LOOP("thread") pthread_create(&thread, NULL, spin, NULL), pthread_join(thread, NULL);
	LOOP("files") for (;; turns += time(NULL)) make_file();

	LOOP("long") while (turns < 20000000000) turns++;
	LOOP("wraps") for (volatile unsigned i = 1; i; i += 3) {}
	LOOP("nested") for (volatile int i = 0; i < 1000000000; i++) for (volatile int j = 0; j < 10; j++) {}
	LOOP("sleeps") for (;;) { sleep(1); for (volatile int i = 0; i < 100; i++) {} }
	LOOP("prints") for (;;) putchar('y');
	LOOP("waits") pause();
	LOOP("flag") for (pthread_create(&thread, NULL, raise_flag, NULL); !flag;) turns++;
	LOOP("clock") for (time_t end = time(NULL) + 3600; time(NULL) < end;) {}
	LOOP("alarm") alarm(100), spin(NULL);
	LOOP("files-nested") for (int i = 0; i < 30000; i++) for (int j = 0; j < 30000; j++) make_file();
	LOOP("files-counted") while (goes_on()) make_file();
	LOOP("files-timed") for (time_t end = time(NULL) + 3600; time(NULL) < end;) make_file();
	return 0;
}
