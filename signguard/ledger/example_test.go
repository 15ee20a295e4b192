package ledger_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/ledger"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := ledger.Open(context.Background(), configsafe.NewSecret(filepath.Join(dir, "ledger.db")))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	// Pass store as the Ledger of a signguard.Config.
	fmt.Println(filepath.Base(store.String()))
	// Output: ledger.db
}
