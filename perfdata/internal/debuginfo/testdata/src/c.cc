#include <algorithm>
#include <vector>

namespace shapes {
template <class T> struct Box {
	T side;
	T area() const { return side * side; }
};
}

int main(int count, char **) {
	struct Local {
		__attribute__((noinline)) static int twice(int n) { return shapes::Box<int>{n}.area() * 2; }
	};
	std::vector<int> v(count, Local::twice(count));
	std::sort(v.begin(), v.end(), [](int a, int b) { return shapes::Box<int>{a}.area() < b; });
	return v[0];
}
