// The shared library of app.c.

// This is exported, so the library calls it through its own PLT.
int add(int a, int b) { return a + b; }

int each(int n, int (*visit)(int)) {
	int sum = 0;
	for (int i = 0; i < n; i++)
		sum = add(sum, visit(i));
	return sum;
}
