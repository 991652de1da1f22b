package main

func square(n int) int { return n * n }

func main() {
	for i := range 10 {
		println(square(i))
	}
}
