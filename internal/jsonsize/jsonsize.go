// Package jsonsize measures JSON before it is decoded. encoding/json has no limit on the number of values,
// and lets them nest 10,000 deep, so a small text can take far more memory than its length.
package jsonsize

// Of returns how deeply data nests, and how many commas separate its values.
// It allocates nothing, and doesn't check that data is JSON.
func Of(data []byte) (depth, commas int) {
	open := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i+1)
		case '[', '{':
			open++
			depth = max(depth, open)
		case ']', '}':
			open--
		case ',':
			commas++
		}
	}
	return depth, commas
}

// closingQuote returns the end of the string whose content starts at i.
func closingQuote(data []byte, i int) int {
	for ; i < len(data) && data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}
