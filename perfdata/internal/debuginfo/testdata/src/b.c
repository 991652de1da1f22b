#include "work.h"

#define TIMES4(x) x; x; x; x

// The linker drops this. From address 0 it is long enough to cover the other functions.
#ifdef DROPPED
void dropped(void) { TIMES4(TIMES4(TIMES4(TIMES4(add(sink))))); }
#endif

int other(int n) {
	struct pair p = {n, sink};
	repeat(p);
	return sink;
}
