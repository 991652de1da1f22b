extern volatile int sink;
#define INLINE static inline __attribute__((always_inline))

struct pair { int low, high; };

INLINE void add(int n) {
	if (__builtin_expect(n == 77, 0))
		sink = -sink;
	sink += n;
}

INLINE void repeat(struct pair p) {
	for (int i = p.low; i < p.high; i++)
		add(i);
}

int other(int n);
