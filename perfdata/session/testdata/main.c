// Spends time in itself, a library, PLT stubs, libc, the vdso and the kernel, in a thread and in a child.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void library_work(long n), library_nothing(void);

static void *work(void *unused) {
	struct timespec now;
	int zero = open("/dev/zero", O_RDONLY);
	for (int i = 0; i < 20; i++) {
		char *b = malloc(1 << 20);
		library_work(200000);
		for (int j = 0; j < 200000; j++) library_nothing();
		for (int j = 0; j < 5000; j++) clock_gettime(CLOCK_MONOTONIC, &now);
		memset(b, i, read(zero, b, 1 << 20));
		free(b);
		usleep(100);
	}
	return unused;
}

int main(void) {
	pthread_t t;
	if (fork() == 0) return work(0) != 0;
	pthread_create(&t, 0, work, 0);
	work(0);
	pthread_join(t, 0);
	wait(0);
}
