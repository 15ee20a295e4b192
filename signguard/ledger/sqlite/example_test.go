package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/signsafe/signsafe/signguard/ledger/sqlite"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := sqlite.Open(context.Background(), filepath.Join(dir, "ledger.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	// Pass store as the Ledger of a signguard.Config.
	fmt.Println(filepath.Base(store.String()))
	// Output: ledger.db
}
