// Gowork is a workload with methods, closures, generics and garbage.
package main

import (
	"fmt"
	"slices"
)

type list struct{ items []string }

//go:noinline
func (l *list) add(i int) { l.items = append(l.items, fmt.Sprint(i*7919%10007)) }

func main() {
	var l list
	for i := range 300000 {
		l.add(i)
	}
	slices.SortFunc(l.items, func(a, b string) int { return len(a) - len(b) })
}
