package demangle_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/internal/demangle"
)

// The full forms are those of c++filt, and of the documentation of rustc's and OCaml's mangling.
var names = []struct{ linkage, full, short string }{
	{"main", "main", "main"},
	{"parse.cold", "parse.cold", "parse.cold"},
	{"_Znot a name", "_Znot a name", "_Znot a name"},
	{"_Z1fi@plt", "f(int)@plt", "f@plt"},
	{"_Z1fi@@V1", "f(int)@@V1", "f@@V1"},
	{"_Z1fi.isra.0.cold", "f(int) [clone .isra.0] [clone .cold]", "f"},
	{"_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max"},
	{"_Z4nameB5cxx11v", "name[abi:cxx11]()", "name"},
	{"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector::push_back"},
	{"_ZN3BoxIlED2Ev", "Box<long>::~Box()", "Box::~Box"},
	{"_ZNK3BoxIlEclEc", "Box<long>::operator()(char) const", "Box::operator()"},
	{"_ZlsIiEvR1AT_", "void operator<< <int>(A&, int)", "operator<<"},
	{"_ZNK1AcvbEv", "A::operator bool() const", "A::operator bool"},
	{"_ZN12_GLOBAL__N_11fEl", "(anonymous namespace)::f(long)", "(anonymous namespace)::f"},
	{"_ZThn8_N1A1fEi", "non-virtual thunk to A::f(int)", "non-virtual thunk to A::f"},
	{"_ZZN1A3runEiENKUllE0_clEl", "A::run(int)::{lambda(long)#2}::operator()(long) const", "A::run::{lambda()#2}::operator()"},

	{"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write", "core::fmt::write"},
	{"_ZN4core13_mm_set1_epi817h0123456789abcdefE", "core::_mm_set1_epi8", "core::_mm_set1_epi8"},
	{"_ZN37_$LT$Vec$LT$T$GT$$u20$as$u20$Drop$GT$4drop17h0123456789abcdefE", "<Vec<T> as Drop>::drop", "<Vec as Drop>::drop"},
	{"_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example", "mycrate::example"},
	{"_RINvCs7qp2U7fqm6G_7mycrate7exampleFEmEB2_", "mycrate::example::<fn() -> u32>", "mycrate::example"},

	{"camlStdlib__array__map_154", "Stdlib.array.map_154", "Stdlib.array.map"},
	{"camlStdlib__bytes__$2b$2b_2205", "Stdlib.bytes.++_2205", "Stdlib.bytes.++"},
	{"caml_alloc", "caml_alloc", "caml_alloc"},
}

func TestNamesInBothStyles(t *testing.T) {
	for _, n := range names {
		if got := demangle.Name(n.linkage, demangle.Full); got != n.full {
			t.Errorf("%s in full is %q, want %q", n.linkage, got, n.full)
		}
		if got := demangle.Name(n.linkage, demangle.Short); got != n.short {
			t.Errorf("%s in short is %q, want %q", n.linkage, got, n.short)
		}
	}
}

func TestNameThatExpandsWithoutBoundStaysMangled(t *testing.T) {
	// Each parameter is a template of the previous one, twice.
	doubling := "_Z1f1AIiiE"
	for i := range int64(60) {
		previous := "S" + strings.ToUpper(strconv.FormatInt(i, 36)) + "_"
		doubling += "S_I" + previous + previous + "E"
	}
	deep := "_Z1f" + strings.Repeat("P", 1<<20) + "i"

	for _, linkage := range []string{doubling, deep} {
		if got := demangle.Name(linkage, demangle.Full); got != linkage {
			t.Errorf("%.40s became %.40s, of %d bytes", linkage, got, len(got))
		}
	}
	if got := demangle.Name(doubling, demangle.Short); got != "f" {
		t.Errorf("the short form is %.40s", got)
	}
}
