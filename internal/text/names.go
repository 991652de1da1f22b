package text

import "fmt"

// UniqueNames keeps things with one name apart: the second becomes "name#2", the
// third "name#3", and so on. A number is skipped if that name is among names already.
// perf lets events share a name, and this is how they are printed and selected.
func UniqueNames(names []string) []string {
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}

	unique := make([]string, len(names))
	lastNumber := map[string]int{} // 1 stands for the name itself
	for i, name := range names {
		unique[i] = name
		if lastNumber[name] == 0 {
			lastNumber[name] = 1
			continue
		}

		for taken[unique[i]] {
			lastNumber[name]++
			unique[i] = fmt.Sprintf("%s#%d", name, lastNumber[name])
		}
	}
	return unique
}
