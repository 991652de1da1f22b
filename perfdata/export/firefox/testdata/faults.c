// Takes a known number of page faults in each function: 300 in many, and 100 in few.
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void touch(volatile char *p, long step, int pages) {
	for (int i = 0; i < pages; i++)
		p[i * step] = 1;
}

__attribute__((noinline)) void many(char *p, long step) { touch(p, step, 300); }

__attribute__((noinline)) void few(char *p, long step) { touch(p, step, 100); }

__attribute__((noinline)) void both(char *p, long step) {
	many(p, step);
	few(p + 300 * step, step);
}

int main(void) {
	long step = sysconf(_SC_PAGESIZE);
	char *p = mmap(NULL, 400 * step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (p == MAP_FAILED)
		return 1;
	madvise(p, 400 * step, MADV_NOHUGEPAGE);
	both(p, step);
	return 0;
}
