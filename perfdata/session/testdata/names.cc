#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace shapes {
namespace {
volatile long sink;
void spin() { for (int i = 0; i < 3000; i++) sink = sink + i; }
}
template <class T> struct Box {
	Box() { spin(); }
	~Box() { spin(); }
	void operator()(T) const { spin(); }
	operator bool() const { spin(); return true; }
};
}

int main() {
	std::map<std::string, std::vector<int>> m;
	for (int i = 0; i < 3000; i++) {
		shapes::Box<std::pair<int, char>> box;
		if (box) box({i, 'x'});
		std::ostringstream key;
		key << i % 50 << 0.5;
		auto &v = m[key.str()];
		v.push_back(-i);
		std::sort(v.begin(), v.end(), [](int a, int b) { return a < b; });
	}
}
