// A workload whose time goes to templates, lambdas and calls that are inlined.
#include <algorithm>
#include <iterator>

namespace work {

template <class T> struct Mixer {
	T state;

	T step(T x) { return state = state * 31 + x; }

	__attribute__((noinline)) T run(int rounds) {
		for (int i = 0; i < rounds; i++)
			step(i ^ state);
		return state;
	}
};

} // namespace work

static unsigned numbers[200000];

int main() {
	work::Mixer<unsigned long> mixer{1};
	for (auto &n : numbers)
		n = mixer.run(40) >> 20;

	std::sort(std::begin(numbers), std::end(numbers), [](unsigned a, unsigned b) { return a > b; });
	return numbers[0] < numbers[1];
}
