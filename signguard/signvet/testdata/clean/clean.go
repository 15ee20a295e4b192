package clean

import (
	"crypto/ed25519"
	"math/big"
	"os"
	"path/filepath"

	"github.com/gagliardetto/solana-go"
	"github.com/joho/godotenv"
)

func fine(key solana.PrivateKey, tx *solana.Transaction, paths []string) {
	home, _ := os.UserHomeDir()
	key.PublicKey()
	tx.VerifySignatures()
	ed25519.Verify(nil, nil, nil)
	big.NewInt(1).Sign()
	godotenv.Load("/etc/app.env", `C:\app\.env`)
	godotenv.Load(filepath.Join(home, ".env"))
	godotenv.Load(os.Getenv("ENV_FILE"))
	godotenv.Load(paths...)
	godotenv.Unmarshal("A=1")
}
