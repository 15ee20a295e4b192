// Package cache is a map with a bound, safe for concurrent use.
package cache

import "sync"

// A Map holds at most Max entries, and forgets an arbitrary one to make room.
type Map[K comparable, V any] struct {
	Max int

	mu      sync.Mutex
	entries map[K]V
}

// Get returns the value for key, if it is still held.
func (m *Map[K, V]) Get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v, ok := m.entries[key]
	return v, ok
}

// Put stores a value.
func (m *Map[K, V]) Put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	if _, held := m.entries[key]; !held && len(m.entries) >= m.Max {
		for victim := range m.entries {
			delete(m.entries, victim)
			break
		}
	}
	m.entries[key] = value
}

// Delete forgets a key.
func (m *Map[K, V]) Delete(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
