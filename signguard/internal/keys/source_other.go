//go:build !unix

package keys

const terminalIn, terminalOut = "CONIN$", "CONOUT$"

// isInherited is false where processes don't pass on numbered descriptors.
func isInherited(int) bool { return false }
