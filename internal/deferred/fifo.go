package deferred

// A fifo is a queue that reuses its storage.
type fifo[T any] struct {
	list []*T
	head int
}

func (f *fifo[T]) all() []*T { return f.list[f.head:] }
func (f *fifo[T]) len() int  { return len(f.list) - f.head }
func (f *fifo[T]) push(v *T) { f.list = append(f.list, v) }

func (f *fifo[T]) pop() *T {
	first := f.list[f.head]
	f.list[f.head] = nil
	f.head++

	// Once half of the storage is spent, the rest moves to the front.
	if f.head > len(f.list)/2 {
		n := copy(f.list, f.all())
		clear(f.list[n:])
		f.list = f.list[:n]
		f.head = 0
	}
	return first
}

func (f *fifo[T]) popOrNew() *T {
	if f.len() == 0 {
		return new(T)
	}
	return f.pop()
}
