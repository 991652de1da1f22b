// Sleeps for known times: twenty times 0.1 ms in naps, and once 200 ms in slumber.
#include <sys/syscall.h>
#include <time.h>

// The system call is made in place, so that the function which sleeps is the innermost user frame.
static inline __attribute__((always_inline)) void pause_for(long nanoseconds) {
	struct timespec length = {0, nanoseconds};
#ifdef __x86_64__
	long result = SYS_nanosleep;
	__asm__ volatile("syscall" : "+a"(result) : "D"(&length), "S"(0L) : "rcx", "r11", "memory");
#else
	nanosleep(&length, 0);
#endif
}

__attribute__((noinline)) void naps(void) {
	for (int i = 0; i < 20; i++)
		pause_for(100000);
}

__attribute__((noinline)) void slumber(void) { pause_for(200000000); }

int main(void) {
	naps();
	slumber();
	return 0;
}
