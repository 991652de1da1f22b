// Takes 50 page faults in a call that is inlined, and sleeps 5 times.
#include <sys/mman.h>
#include <unistd.h>

enum { pages = 50, sleeps = 5 };

static inline __attribute__((always_inline)) void inner(volatile char *p) { *p = 1; }

__attribute__((noinline)) void outer(volatile char *p) { inner(p); }

int main(void) {
  long size = sysconf(_SC_PAGESIZE);
  char *memory = mmap(0, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < pages; i++) outer(memory + i * size);
  for (int i = 0; i < sleeps; i++) usleep(20000);
  return 0;
}
