package demangle

import (
	"regexp"
	"strings"

	itanium "github.com/ianlancetaylor/demangle"
)

// abiTag matches a mark such as "[abi:cxx11]", which tells versions of a library apart.
var abiTag = regexp.MustCompile(`\[abi:[^\]]*\]`)

// shortCPlusPlus prunes the parsed name. In the printed one, the brackets
// of operators could not be told from those of templates and parameters.
func shortCPlusPlus(mangled string) string {
	tree, err := itanium.ToAST(mangled, itanium.NoParams)
	if err != nil {
		return ""
	}

	seen := map[itanium.AST]bool{} // a node may be reached in exponentially many ways
	tree.Traverse(func(node itanium.AST) bool {
		if seen[node] {
			return false
		}
		seen[node] = true
		prune(node)
		return true
	})

	plain := itanium.ASTToString(tree, itanium.NoTemplateParams, itanium.MaxLength(maxLengthLog2))
	if len(plain) >= 1<<maxLengthLog2 {
		return ""
	}
	if !strings.Contains(plain, "[abi:") {
		return plain // as most are, and this is far quicker than the expression
	}
	return abiTag.ReplaceAllString(plain, "")
}

// prune removes the parameters of a lambda, of a function around a local name, and of a thunk's target.
func prune(node itanium.AST) {
	switch n := node.(type) {
	case *itanium.Closure:
		*n = itanium.Closure{Num: n.Num}
	case *itanium.Qualified:
		n.Scope = withoutSignature(n.Scope)
	case *itanium.Special:
		n.Val = withoutSignature(n.Val)
	}
}

func withoutSignature(node itanium.AST) itanium.AST {
	if function, ok := node.(*itanium.Typed); ok {
		return function.Name
	}
	return node
}
