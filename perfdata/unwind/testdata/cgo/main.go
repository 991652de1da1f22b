// Cgo spends its time in Go, in C that Go calls, and in a thread that C starts.
package main

/*
#include <pthread.h>

static volatile long sink;

__attribute__((noinline)) void spin(void) {
	for (long i = 0; i < 100000000; i++)
		sink += i;
}

void *spin_thread(void *unused) {
	spin();
	return NULL;
}

void spin_twice(void) {
	pthread_t thread;
	pthread_create(&thread, NULL, spin_thread, NULL);
	pthread_join(thread, NULL);
	spin();
}

void nothing(void) {}
*/
import "C"

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func main() {
	C.spin_twice()

	// Some samples of these calls are in the runtime's switch of stacks.
	for range 5_000_000 {
		C.nothing()
	}
	println(fibonacci(36))
}
