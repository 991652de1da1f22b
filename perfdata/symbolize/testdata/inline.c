volatile int sink;

static inline __attribute__((always_inline)) void inner(int n) {
	sink += n;
}

static inline __attribute__((always_inline)) void middle(int n) {
	inner(n);
	sink *= 3;
	inner(n + 1);
}

static __attribute__((noinline)) void private(int n) {
	for (int i = 0; i < n; i++)
		middle(i);
}

void public(int n) {
	private(n);
	middle(n);
}
