// A library with each kind of symbol that a sample can be in. It is never run.
extern "C" {
int imported(int);
int imported_too(int);

// Calls go through stubs of the PLT.
int calls_imports(int n) { return imported(n) + imported_too(n); }

// Aliases that differ in binding, in leading underscores, and in length.
int strong(int n) { return n + 1; }
int weak_and_longer(int) __attribute__((weak, alias("strong")));
int __reserved(int n) { return n + 2; }
int plain(int) __attribute__((alias("__reserved")));
int brief(int n) { return n + 3; }
int brief_and_longer(int) __attribute__((alias("brief")));
}

// Labels have no type and no size. The linker turns the hidden one into a local one.
asm(R"(
	.text
	.globl label
label:
	.skip 8, 0x90
	.globl hidden_label
	.hidden hidden_label
hidden_label:
	.skip 8, 0x90
)");

namespace shapes {
template <class T> struct Box {
	T value;
	Box() : value() {}
	T operator()(char c) const { return value + c; }
};

namespace {
long unnamed(long n) { return Box<long>()('x') + n; }
}

long measure(long n) { return unnamed(n); }
}
