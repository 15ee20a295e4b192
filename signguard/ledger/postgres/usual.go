package postgres

import (
	"maps"
	"slices"
)

const (
	// A key is usual while one of the last few updates has read it, and its value is small.
	usualUpdates = 16
	usualBytes   = 512
	maxUsualKeys = 64
)

// usualKeys remembers which keys an update is likely to read, and none of their values.
// Only the update whose turn it is may use it.
type usualKeys struct {
	updates  int
	lastRead map[string]int // by which update
}

// startUpdate returns the keys for a new update to read ahead.
func (u *usualKeys) startUpdate() []string {
	u.updates++
	maps.DeleteFunc(u.lastRead, func(_ string, update int) bool { return u.updates-update > usualUpdates })
	return slices.Collect(maps.Keys(u.lastRead))
}

// note records that the current update read a key, whose value has size bytes.
func (u *usualKeys) note(key string, size int) {
	delete(u.lastRead, key)
	if size <= usualBytes && len(u.lastRead) < maxUsualKeys {
		u.lastRead[key] = u.updates
	}
}
