// teller leaves made-up secrets where a recording picks them up.
#include <fcntl.h>
#include <stdio.h>

int main(void) {
	// The text is put together at run time, so it is on the stack and not in the binary.
	volatile char onStack[64];
	sprintf((char *)onStack, "%s-%s", "SECRET", "stack");

	open("/nowhere/SECRET-opened", O_RDONLY);

	// Run long enough to be sampled.
	for (volatile long i = 0; i < 30000000; i++) {
	}
	return onStack[0] == 0;
}
