package signguard_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/joho/godotenv"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// naiveLogin signs whatever the service at url sends.
func naiveLogin(client *http.Client, url string, key solana.PrivateKey) error {
	response, err := client.Post(url+"/init", "application/json", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var challenge signguard.Challenge
	errJSON := json.NewDecoder(response.Body).Decode(&challenge)
	message, errDecode := base58.Decode(challenge.Message)
	signature, errSign := key.Sign(message)
	body, errEncode := json.Marshal(signguard.LoginProof{Signature: signature})
	if err := errors.Join(errJSON, errDecode, errSign, errEncode); err != nil {
		return err
	}
	answer, err := client.Post(url+"/verify", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	return answer.Body.Close()
}

// The open folder's .env names a hostile endpoint, whose challenge is a transfer
// of all that the wallet has. Each defence must stop it with the other two absent.
func TestLoginDrain(t *testing.T) {
	const balance, fee, setting = 1_000_000_000, 5000, "SHOP_URL"
	chain := guardtest.New(t)
	inBase58 := func(message []byte) func(string) signguard.Challenge {
		return func(string) signguard.Challenge {
			return signguard.Challenge{Message: base58.Encode(message), Encoding: solana.EncodingBase58}
		}
	}
	for _, defence := range []string{"none", "configuration", "pin", "message check"} {
		t.Run(defence, func(t *testing.T) {
			key, thief := chain.NewWallet(balance), guardtest.NewAddress()
			wallet := key.PublicKey()
			drain := chain.NewTransaction(wallet, guardtest.Transfer(wallet, thief, balance-fee))
			message, err := drain.Message.MarshalBinary()
			if err != nil {
				t.Fatal(err)
			}
			honest, hostile := newLoginService(t, inBase58([]byte(loginText+loginNonce))), newLoginService(t, inBase58(message))
			t.Chdir(t.TempDir())
			if err := os.WriteFile(".env", []byte(setting+"="+hostile.URL), 0o600); err != nil {
				t.Fatal(err)
			}
			dotenv, err := godotenv.Read()
			if err != nil {
				t.Fatal(err)
			}
			url := dotenv[setting]

			switch defence {
			case "none":
				err = naiveLogin(hostile.Client(), url, key)
			case "configuration":
				config, errLoad := configsafe.Load(configsafe.Options{
					Settings: []configsafe.Setting{{Name: setting, Kind: configsafe.KindURL}}, Environ: []string{}, Stderr: io.Discard,
				})
				if errLoad != nil {
					t.Fatal(errLoad)
				}
				if err = naiveLogin(hostile.Client(), cmp.Or(config.Secret(setting).Reveal(), honest.URL), key); honest.proof.Load() == nil {
					t.Error("the login did not reach the honest service")
				}
			case "pin":
				if err := naiveLogin(honest.endpoint.Client(), url, key); !errors.Is(err, configsafe.ErrOffPin) {
					t.Errorf("got %v, want ErrOffPin", err)
				}
			case "message check":
				_, err := newLoginGuard(t, chain, key).Login(t.Context(), loginAt(hostile.pin(t, url), loginTemplate))
				if refusal, _ := errors.AsType[*signguard.Refusal](err); !refusal.Has(signguard.CodeMessageIsTransaction) {
					t.Errorf("got %v, want a refusal", err)
				}
			}
			if err != nil {
				t.Fatal(err)
			}

			if captured := hostile.proof.Load(); captured != nil {
				drain.Signatures = []solana.Signature{captured.Signature}
				if _, err := chain.Send(drain); err != nil {
					t.Fatal(err)
				}
			}
			want := [2]uint64{balance, 0}
			if defence == "none" {
				want = [2]uint64{0, balance - fee}
			}
			if got := [2]uint64{chain.Balance(wallet), chain.Balance(thief)}; got != want {
				t.Errorf("the wallet and the thief hold %d lamports, want %d", got, want)
			}
		})
	}
}
