package ordered_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/ordered"
)

// onCores runs a test at several numbers of cores. Its bubble fails if a goroutine is left.
func onCores(t *testing.T, test func(*testing.T)) {
	for _, cores := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			synctest.Test(t, test)
		})
	}
}

// runNumbers sends the numbers below count through a pipeline.
func runNumbers(count int, convert func(*int), deliver func(*int) error) error {
	work := ordered.New(func() func(*int) { return convert }, deliver)
	defer work.Close()

	for i := 0; i < count && work.Err() == nil; i++ {
		*work.Batch() = i
		work.Submit()
	}
	work.Flush()
	return work.Err()
}

func TestBatchesThatFinishOutOfOrderAreDeliveredInOrder(t *testing.T) {
	onCores(t, func(t *testing.T) {
		const count = 500
		double := func(n *int) {
			time.Sleep(time.Duration(*n*7%11) * time.Second)
			*n *= 2
		}

		var got, want []int
		batches := map[*int]bool{}
		err := runNumbers(count, double, func(n *int) error {
			got = append(got, *n)
			batches[n] = true
			return nil
		})

		for i := range count {
			want = append(want, 2*i)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
		if len(batches) > 4*runtime.GOMAXPROCS(0) {
			t.Errorf("%d batches were in use", len(batches))
		}
	})
}

func TestEveryCoreConverts(t *testing.T) {
	onCores(t, func(t *testing.T) {
		const count = 800
		start := time.Now()
		err := runNumbers(count, func(*int) { time.Sleep(time.Second) }, func(*int) error { return nil })

		// The clock is the bubble's, so this counts steps, whatever the load.
		ideal := count * time.Second / time.Duration(runtime.GOMAXPROCS(0))
		if took := time.Since(start); err != nil || took > ideal*5/4 {
			t.Errorf("took %v for an ideal of %v: %v", took, ideal, err)
		}
	})
}

func TestAFailedDeliveryIsTheLast(t *testing.T) {
	onCores(t, func(t *testing.T) {
		errFull := errors.New("full")
		last := 0
		err := runNumbers(1000, func(*int) {}, func(n *int) error {
			last = *n
			if last == 100 {
				return errFull
			}
			return nil
		})
		if !errors.Is(err, errFull) || last != 100 {
			t.Errorf("%v after batch %d", err, last)
		}
	})
}

func TestAPanicOfAConverterReachesTheCallerInItsTurn(t *testing.T) {
	onCores(t, func(t *testing.T) {
		delivered := 0
		defer func() {
			message := fmt.Sprint(recover())
			if !strings.HasPrefix(message, "a bug") || !strings.Contains(message, "ordered_test.go") || delivered != 100 {
				t.Errorf("after %d batches: %s", delivered, message)
			}
		}()

		convert := func(n *int) {
			if *n == 100 {
				panic("a bug")
			}
		}
		_ = runNumbers(1000, convert, func(*int) error {
			delivered++
			return nil
		})
	})
}

// A busError is what the runtime panics with when a mapped file has shrunk.
type busError struct{}

func (busError) Addr() uintptr { return 1 << 20 }

func TestAFaultOfAConverterIsAnError(t *testing.T) {
	onCores(t, func(t *testing.T) {
		err := runNumbers(1000, func(*int) { panic(busError{}) }, func(*int) error { return errors.New("delivered") })
		if !errors.Is(err, fault.ErrShrank) {
			t.Error(err)
		}
	})
}
