// Package typo finds the name that someone meant to type.
package typo

import "strings"

// Hint returns "; did you mean X?" for the name closest to word, or "" if none is close.
func Hint(word string, names []string) string {
	const maxWord = 64
	if word == "" || len(word) > maxWord {
		return ""
	}
	word = strings.ToLower(word)
	best, bestCost := "", max(2, len(word)/3)+1
	for _, name := range names {
		lower := strings.ToLower(name)
		cost := Distance(word, lower)
		if min(len(word), len(lower)) > 3 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			cost = min(cost, 2)
		}
		if cost < bestCost && cost < len(name) {
			best, bestCost = name, cost
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// Distance is the Levenshtein distance.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
