package amount

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSumsAgreeWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	clamp := func(n *big.Int) uint64 {
		if n.Sign() > 0 && !n.IsUint64() {
			return math.MaxUint64
		}
		return map[bool]uint64{true: n.Uint64()}[n.Sign() > 0]
	}
	for range 2000 {
		sum, want := Sum{}, new(big.Int)
		for range random.IntN(6) {
			n := []uint64{0, 1, 1<<53 + 1, math.MaxUint64, random.Uint64()}[random.IntN(5)]
			if big := new(big.Int).SetUint64(n); random.IntN(2) == 0 {
				sum, want = sum.Add(n), want.Add(want, big)
			} else {
				sum, want = sum.Sub(n), want.Sub(want, big)
			}
		}
		if sum.Gain() != clamp(want) || sum.Loss() != clamp(new(big.Int).Neg(want)) || sum.Fits() != new(big.Int).Abs(want).IsUint64() {
			t.Fatalf("%v is not %v", sum, want)
		}
	}
	if Share(math.MaxUint64, 3, 4) != 13835058055282163711 || ShareUp(10, 1, 3) != 4 || Share(math.MaxUint64, 2, 1) != math.MaxUint64 || Share(1, 1, 0) != 0 {
		t.Error("a share is wrong")
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]uint64{"1": 1e9, " 0.5 ": 5e8, ".000000001": 1, "9007199.254740993": 1<<53 + 1, "18446744073.7095516150": math.MaxUint64} {
		if got, err := Parse(text, 9); got != want || err != nil {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "plain decimal", ".": "plain decimal", "1e3": "plain decimal", "+1": "plain decimal", "1.2.3": "plain decimal", "١": "plain decimal",
		"-1": "negative", "1,5": "comma", "0.0000000001": "9 decimal places", "18446744073.709551616": "larger", strings.Repeat("0", 301): "longer than 300",
	} {
		if _, err := Parse(text, 9); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.5", "0", "007.250", "18446744073709551615", "1e9", "1.", "1x1"} {
		f.Add(seed, uint8(6))
	}
	f.Fuzz(func(t *testing.T, text string, decimals uint8) {
		n, err := Parse(text, decimals)
		if err != nil {
			return
		}
		exact, ok := new(big.Rat).SetString(strings.TrimSpace(text))
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
		if !ok || exact.Cmp(new(big.Rat).SetFrac(new(big.Int).SetUint64(n), scale)) != 0 {
			t.Fatalf("%q was read as %d", text, n)
		}
		if again, err := Parse(Format(n, decimals), decimals); again != n || err != nil {
			t.Fatalf("%d is written as %q", n, Format(n, decimals))
		}
	})
}
