package deep

import (
	"reflect"
	"testing"
	"time"
)

type sample struct {
	Number     *int
	Lists      map[string][][]byte
	Next       *sample
	Nil, Empty []int
	Time       time.Time
}

func newSample() sample {
	inner := &sample{Number: new(2), Lists: map[string][][]byte{}}
	lists := map[string][][]byte{"a": {{1}, nil, {}}}
	return sample{Number: new(1), Lists: lists, Next: inner, Empty: []int{}, Time: time.Unix(5, 0)}
}

func TestACopyIsEqualAndSharesNothing(t *testing.T) {
	original := newSample()
	copied := Copy(original)
	if !reflect.DeepEqual(copied, original) {
		t.Fatalf("the copy is %+v", copied)
	}
	*copied.Number = 9
	*copied.Next.Number = 9
	copied.Lists["a"][0][0] = 9
	copied.Lists["b"] = nil
	copied.Next.Lists["c"] = nil
	if !reflect.DeepEqual(original, newSample()) {
		t.Errorf("the original became %+v", original)
	}
}
