package bypass

import (
	"crypto"
	"crypto/ed25519"
	"os"
	"path/filepath"

	sol "github.com/gagliardetto/solana-go"
	"github.com/joho/godotenv"
	_ "github.com/joho/godotenv/autoload" // want godotenv/autoload reads

	"github.com/signsafe/signsafe/configsafe"
)

type wallet struct{ sol.PrivateKey }

type signer interface {
	Sign([]byte) (sol.Signature, error)
}

func sign(key sol.PrivateKey, tx *sol.Transaction, ed ed25519.PrivateKey, loaded *configsafe.Key, std crypto.Signer, own signer) {
	key.Sign(nil)                          // want solana.PrivateKey.Sign signs without the guard
	tx.Sign(nil)                           // want solana.Transaction.Sign signs
	tx.PartialSign(nil)                    // want solana.Transaction.PartialSign signs
	ed25519.Sign(ed, nil)                  // want ed25519.Sign signs
	ed.Sign(nil, nil, nil)                 // want ed25519.PrivateKey.Sign signs
	loaded.Sign(nil, nil, nil)             // want configsafe.Key.Sign signs
	std.Sign(nil, nil, nil)                // want crypto.Signer.Sign signs
	crypto.SignMessage(std, nil, nil, nil) // want crypto.SignMessage signs
	own.Sign(nil)                          // want signer.Sign signs
	wallet{key}.Sign(nil)                  // want solana.PrivateKey.Sign signs
	_ = key.Sign                           // want solana.PrivateKey.Sign signs
	_ = (*sol.Transaction).Sign            // want solana.Transaction.Sign signs
	_ = ed25519.Sign                       // want ed25519.Sign signs

	key.Sign(nil) //signvet:ignore a throwaway key
	key.Sign(nil) // want solana.PrivateKey.Sign signs
	//signvet:ignore a throwaway key
	key.Sign(nil)
	key.Sign(nil) // want solana.PrivateKey.Sign signs
	//signvet:ignore // want needs a reason
	key.Sign(nil) // want solana.PrivateKey.Sign signs
}

const local = "config/.env"

var fallback = ".env.local"

func load(stage string) {
	dir, _ := os.Getwd()
	godotenv.Load()                           // want Load with no path
	godotenv.Overload()                       // want Overload with no path
	godotenv.Read(local)                      // want Read with a relative path
	godotenv.Load("/etc/app.env", "../.env")  // want relative path
	godotenv.Load("~/.env")                   // want relative path
	godotenv.Load(".env." + stage)            // want relative path
	godotenv.Load(fallback)                   // want relative path
	godotenv.Load(filepath.Join(dir, ".env")) // want relative path
	godotenv.Load([]string{".env"}...)        // want relative path
	godotenv.Exec(nil, "true", nil, false)    // want Exec with no path
	_ = godotenv.Load                         // want as a value
}
