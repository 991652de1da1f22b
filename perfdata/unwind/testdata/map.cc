// Keeps the C++ compiler busy for a moment.
#include <map>

int count(std::map<int, int> &seen, int key) { return ++seen[key]; }
