#include "work.h"

volatile int sink;

__attribute__((noinline)) void outer(int n) {
	struct pair p = {1, n};
	repeat(p);
	add(other(n));
}

void _start(void) {
	for (;;)
		outer(sink);
}
