package amount

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxText is the longest text that Parse reads: room for 255 decimals.
const MaxText = 300

// Parse converts whole tokens, such as "1.5", to base units. It never rounds.
// Its errors don't repeat the text.
func Parse(text string, decimals uint8) (uint64, error) {
	if len(text) > MaxText {
		return 0, fmt.Errorf("amount is longer than %d characters", MaxText)
	}
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	digits := whole + fraction
	switch {
	case strings.Contains(digits, ","):
		return 0, errors.New("amount has a comma, which is ambiguous; write it like 1234.5")
	case strings.HasPrefix(whole, "-"):
		return 0, errors.New("amount is negative")
	case digits == "" || strings.Trim(digits, "0123456789") != "":
		return 0, errors.New("amount is not a plain decimal number such as 0.25")
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > int(decimals) {
		return 0, fmt.Errorf("amount has more than the asset's %d decimal places", decimals)
	}
	n, err := strconv.ParseUint("0"+whole+fraction+strings.Repeat("0", int(decimals)-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("amount is larger than any balance can be")
	}
	return n, nil
}

// Format converts base units to whole tokens, without trailing zeros.
func Format(n uint64, decimals uint8) string {
	s := strconv.FormatUint(n, 10)
	s = strings.Repeat("0", max(0, int(decimals)+1-len(s))) + s
	point := len(s) - int(decimals)
	return strings.TrimSuffix(s[:point]+"."+strings.TrimRight(s[point:], "0"), ".")
}
