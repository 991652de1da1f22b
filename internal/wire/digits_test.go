package wire

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"testing"
	"unicode/utf8"
)

func TestDigitsAreThoseOfStrconv(t *testing.T) {
	check := func(v uint64) {
		var b [digitsRoom]byte
		if got := string(b[:putDecimal(b[:], v)]); got != strconv.FormatUint(v, 10) {
			t.Fatalf("%d is written as %s", v, got)
		}
		if got := string(b[:putHex(b[:], v)]); got != strconv.FormatUint(v, 16) {
			t.Fatalf("%#x is written as %s", v, got)
		}
	}

	for v := range uint64(10000) {
		check(v)
		check(v * 10001) // both halves of a word
		check(-v)
	}
	for power := uint64(10); power < 1e19; power *= 10 {
		check(power - 1)
		check(power)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for shift := range 64 {
		check(1 << shift)
		for range 200 {
			check(random.Uint64() >> shift)
		}
	}
}

func TestPlainJSONIsValid(t *testing.T) {
	const (
		line    = `{"type": "SAMPLE","pid":-10, "a":[0,"0x1f",{"b":true},[]],"c":{}}`
		letters = "{}[]\",:\\ -01te.\t\x00\x7f\xff"
	)
	if !isPlainJSON([]byte(line)) {
		t.Error("a usual line is not recognized")
	}

	random := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		b := []byte(line)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(b))
			switch random.IntN(4) {
			case 0:
				b = append(b[:at], b[at+1:]...)
			case 1:
				b = b[:max(at, 2)]
			default:
				b[at] = letters[random.IntN(len(letters))]
			}
		}
		if valid := json.Valid(b) && utf8.Valid(b); isPlainJSON(b) && !valid {
			t.Fatalf("%q passes", b)
		}
	}
}
