package released

import "testing"

// isString can be instantiated only with a type whose underlying type is string.
func isString[T ~string]() {}

// A constant is an exported one beside what it was when it was released.
type constant struct{ now, released any }

// checkConstants compares types as well as values, so it also fails if a typed constant has become untyped.
func checkConstants(t *testing.T, constants []constant) {
	t.Helper()
	for _, c := range constants {
		if c.now != c.released {
			t.Errorf("%T(%#v) has become %T(%#v)", c.released, c.released, c.now, c.now)
		}
	}
}
