package amount

import "maps"

// Total adds up amounts by key, into a new map that is never nil.
func Total[M ~map[K]uint64, K comparable](list ...M) M {
	total := M{}
	for _, amounts := range list {
		for key, n := range amounts {
			total[key] = Add(total[key], n)
		}
	}
	return total
}

// NonZero returns a copy without the keys that have zero.
func NonZero[M ~map[K]uint64, K comparable](amounts M) M {
	kept := Total(amounts)
	maps.DeleteFunc(kept, func(_ K, n uint64) bool { return n == 0 })
	return kept
}
