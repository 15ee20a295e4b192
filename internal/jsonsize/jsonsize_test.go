package jsonsize

import "testing"

func TestOf(t *testing.T) {
	for text, want := range map[string][2]int{
		``:                      {0, 0},
		`[1,[2,{"a":[]}],[]]`:   {4, 3},
		`["[[,","\"[,"]`:        {1, 1},
		`["\\",[1,2]]`:          {2, 2},
		`[["never closed, [[[\`: {2, 0},
	} {
		depth, commas := Of([]byte(text))
		if got := [2]int{depth, commas}; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
