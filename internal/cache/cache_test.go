package cache

import "testing"

func TestTheBoundHolds(t *testing.T) {
	m := Map[int, int]{Max: 8}
	for i := range 100 {
		if m.Put(i, -i); len(m.entries) > 8 {
			t.Fatal(len(m.entries))
		}
		if v, ok := m.Get(i); !ok || v != -i {
			t.Fatal(i, v)
		}
	}
}
