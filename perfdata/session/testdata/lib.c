static volatile long sink;

static __attribute__((noinline)) void hidden(long n) {
	while (n--) sink += n;
}

void library_work(long n) {
	hidden(n);
	sink++;
}

void library_nothing(void) {}
