// The program whose branches the tests record, from one breakpoint to the other.
int each(int n, int (*visit)(int));

volatile int sink;

__attribute__((noinline)) static void note(int n) { sink = n; }

static inline int collatz(int n) {
	if (n & 1)
		return 3 * n + 1;
	return n / 2;
}

// The library calls this, so it is entered from outside.
static int visit(int n) {
	// Each of these calls returns to where a jump leads too.
	if (n % 3 == 0)
		note(n);
	sink += collatz(n);
	return n;
}

__attribute__((noinline)) static void descend(int n) {
	if (n > 0)
		descend(n - 1);
	sink++;
}

int main(void) {
	__asm__ volatile("int3");
	for (int i = 0; i < 9; i++) {
		if (i & 1)
			each(i, visit);
		sink++;
		descend(i % 4);
	}
	__asm__ volatile("int3");
	return 0;
}
