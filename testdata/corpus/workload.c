// The program that record.sh profiles: two threads and a child process that
// spin and touch fresh pages, some of it at the bottom of a deep call chain.
//
//	workload [MILLISECONDS [PAGES [DEPTH]]]
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long millis = 20, pages = 8, depth = 6;
static volatile unsigned long sink;

static long thread_millis(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

void spin(void) {
	for (long end = thread_millis() + millis; thread_millis() < end;)
		for (int i = 0; i < 20000; i++)
			sink += i;
}

void touch(void) {
	char *p = mmap(0, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (long i = 0; p != MAP_FAILED && i < pages; i++)
		p[i * 4096] = 1;
}

void descend(long n) {
	if (n > 0) {
		descend(n - 1);
		return;
	}
	touch();
	spin();
}

// Each task takes its own CPU where there is one, so that several ring buffers fill.
static void pin(int cpu) {
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof set, &set);
}

void *worker(void *unused) {
	pthread_setname_np(pthread_self(), "worker");
	pin(1);
	descend(depth);
	usleep(1000);
	return unused;
}

int main(int argc, char **argv) {
	if (argc > 1) millis = atol(argv[1]);
	if (argc > 2) pages = atol(argv[2]);
	if (argc > 3) depth = atol(argv[3]);
	pthread_t thread;
	pthread_create(&thread, 0, worker, 0);
	pin(0);
	descend(2);
	pthread_join(thread, 0);
	if (fork() == 0) {
		spin();
		_exit(0);
	}
	wait(0);
	return 0;
}
