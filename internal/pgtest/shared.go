package pgtest

import (
	"sync"
	"testing"
)

var shared struct {
	sync.Mutex
	server *Server
}

// Shared returns a source of empty databases on the one server that this binary's tests share, since a server
// takes longer to make than most tests take. A test that stops the server needs [Start] instead. The package's
// TestMain must call [RemoveShared]. Without PostgreSQL the test is treated as by Start.
func Shared(t testing.TB) (newDatabase func() string) {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		shared.server = launch(t)
	}
	return func() string {
		shared.Lock()
		defer shared.Unlock()
		shared.server.t = t // a failure belongs to the test that asked
		return shared.server.NewDatabase()
	}
}

// RemoveShared stops the shared server, if a test has started it, and deletes its files.
func RemoveShared() {
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		shared.server.remove()
		shared.server = nil
	}
}
