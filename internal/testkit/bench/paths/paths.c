/* A workload whose true stacks are known without any unwinder.
 *
 *   paths FAULTS
 *
 * Each page fault in touch() is at BASE + path * STRIDE. The base-5 digits of path, lowest first, are the
 * step_* functions that were called, outermost first. The paths divisible by 16 run inside a signal handler.
 * Record with `-e page-faults -c 1 -d`, and give the result to check-stacks.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define BASE ((char *)0x20000000)
#define KEEP __attribute__((noinline, visibility("default")))
enum { SHAPES = 5, DEPTH = 5, PATHS = 3125, STRIDE = 65536 };

static volatile int sink, path;
static int (*const steps[SHAPES])(int rest, int depth);

KEEP int touch(void) { return *(volatile char *)(BASE + (size_t)path * STRIDE); }

static inline __attribute__((always_inline)) int descend(int rest, int depth) {
	int result = depth == DEPTH ? touch() : steps[rest % SHAPES](rest / SHAPES, depth + 1);
	sink = result; /* no tail call */
	return result;
}

KEEP int step_plain(int rest, int depth) { return descend(rest, depth); }

KEEP int step_large(int rest, int depth) {
	volatile char room[300];
	room[rest % 300] = 1;
	return descend(rest, depth) + room[rest % 300];
}

/* Its frame can only be found through a register that callees save. */
KEEP int step_alloca(int rest, int depth) {
	volatile char *room = alloca(16 + rest % 64);
	room[0] = 1;
	return descend(rest, depth) + room[0];
}

/* On x86, gcc describes this frame with DWARF expressions. */
KEEP int step_aligned(int rest, int depth) {
	volatile char line[64] __attribute__((aligned(64)));
	volatile char *room = alloca(16 + rest % 64);
	line[0] = room[0] = 1;
	return descend(rest, depth) + line[0] + room[0];
}

static int compare(const void *key, const void *unused) {
	const int *rest_and_depth = key;
	return descend(rest_and_depth[0], rest_and_depth[1]);
}

/* Goes through a frame of libc. */
KEEP int step_libc(int rest, int depth) {
	static void *(*volatile search)(const void *, const void *, size_t, size_t, int (*)(const void *, const void *)) = bsearch;
	int key[2] = {rest, depth};
	return sink = search(key, key, 1, sizeof key, compare) != NULL;
}

static int (*const steps[SHAPES])(int, int) = {step_plain, step_large, step_alloca, step_aligned, step_libc};

KEEP void on_signal(int unused) { descend(path, 0); }

int main(int argc, char **argv) {
	size_t size = (size_t)PATHS * STRIDE;
	if (argc != 2)
		return 2;
	if (mmap(BASE, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != BASE)
		return 2;
	madvise(BASE, size, MADV_NOHUGEPAGE);
	signal(SIGUSR1, on_signal);

	for (long i = 0, n = atol(argv[1]); i < n; i++) {
		if (i % PATHS == 0)
			madvise(BASE, size, MADV_DONTNEED);
		path = i % PATHS * 1009 % PATHS; /* each path once a round, in a scattered order */
		if (path % 16 == 0)
			raise(SIGUSR1);
		else
			descend(path, 0);
	}
	return 0;
}
