package mcpguard

import (
	"github.com/signsafe/signsafe/internal/harden"
)

// Harden makes the process harder to read. Call it first in main, before a key is loaded.
//
// On Unix it turns core dumps off. On Linux it also makes the process
// non-dumpable, so that other processes of the same user can't attach to it or
// read its memory, environment or open files. Root still can, the command line
// stays public, and the key file is as readable as it was.
func Harden() error { return harden.Process() }
