// Package sample has one declaration of each shape that a mutant can be in.
package sample

import "net/url"

const Most = 5

type Limit struct{ most int }

func (l Limit) Allows(_ string, n int) (ok bool) {
	ok, positive := n <= l.most, n >= 0
	if !positive {
		return false
	}
	return
}

func Add[T any](list *[]T, more ...T) { *list = append(*list, more...) }

func Secure(url *url.URL) bool { return url.Scheme == "https" }

var rules = []func(int) bool{isEven, isSmall}

func isEven(n int) bool  { return n%2 == 0 }
func isSmall(n int) bool { return n < 10 }

func Catch(stopped *bool) {
	if recover() != nil {
		*stopped = true
	}
}

func Hide(text string) string { return "[redacted]" }
