// Functions with frames of several shapes.
extern long outside(void *, long);

long leaf(long n) { return n * 3; }

long saves_registers(long a, long b, long c, double d) {
	if (a == 0)
		return b;
	long first = outside(0, a);
	if (first < 0)
		return c;
	return outside(0, b) * first + a * b + c * d;
}

long large(long n) {
	char buffer[70000];
	return outside(buffer, n) + 1;
}

long realigned(long n) {
	_Alignas(64) char aligned[64];
	char varying[n];
	return outside(aligned, n) + outside(varying, n);
}
