package postgres_test

import (
	"context"
	"fmt"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/ledger/postgres"
)

// A URL that would trust the working directory is refused before it is used.
func ExampleOpen() {
	url := configsafe.NewSecret("postgres://guard:s3cret@db.example.com/guard?sslmode=verify-full&sslrootcert=ca.pem")
	store, err := postgres.Open(context.Background(), url)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer store.Close()
	// Pass store as the Ledger of a signguard.Config.

	// Output: ledger in PostgreSQL: the URL's sslrootcert would be read from the working directory; give an absolute path
}
