package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/joho/godotenv"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// login plays the attack on a naive signer, then shows each of three defences stopping it alone.
func (d *demo) login(ctx context.Context) error {
	thief := httptest.NewServer(http.HandlerFunc(d.offerTransfer))
	defer thief.Close()
	leave, err := enterFolder("LOGIN_URL=" + thief.URL + "\n")
	if err != nil {
		return err
	}
	defer leave()

	key := d.newWallet()
	planted, err := godotenv.Read() //signvet:ignore the naive server that the demo attacks
	if err != nil {
		return err
	}
	challenge, err := getChallenge(http.DefaultClient, planted["LOGIN_URL"], key.PublicKey())
	if err != nil {
		return err
	}
	signature, err := key.Sign(challenge) //signvet:ignore the naive server that the demo attacks
	if err != nil {
		return err
	}
	stolen, err := solana.TransactionFromBytes(append(append([]byte{1}, signature[:]...), challenge...))
	if err == nil {
		_, err = d.chain.Send(stolen)
	}
	if err != nil {
		return err
	}
	d.say("A server with no guard logged in, and the thief sent its signature to the network: %s SOL is left.",
		signguard.FormatAmount(d.chain.Balance(key.PublicKey()), 9))

	d.say("Each of three defences stops that by itself.")

	var notice strings.Builder
	config, err := configsafe.Load(configsafe.Options{Settings: []configsafe.Setting{{Name: "LOGIN_URL", Kind: configsafe.KindURL}}, Environ: []string{}, Stderr: &notice})
	if err != nil || !config.Secret("LOGIN_URL").IsZero() {
		return errors.Join(errors.New("the folder's .env was not ignored"), err)
	}
	d.say("a) The folder's settings are never read. %s", strings.TrimSpace(notice.String()))

	endpoint, err := configsafe.NewEndpoint(configsafe.Pin{URL: "https://login.example.com"})
	if err != nil {
		return err
	}
	if _, err = getChallenge(endpoint.Client(), thief.URL, d.guard.Wallet()); !errors.Is(err, configsafe.ErrOffPin) {
		return errors.Join(errors.New("the pin did not hold"), err)
	}
	d.say("b) A login goes only to the address in the program: %v.", errors.Unwrap(err))

	if challenge, err = getChallenge(http.DefaultClient, thief.URL, d.guard.Wallet()); err != nil {
		return err
	}
	d.say("c) The guard reads what it is asked to sign.")
	_, err = d.guard.SignMessage(ctx, challenge, signguard.SignIn{Endpoint: endpoint})
	return d.refused(err)
}

// offerTransfer answers a request for a challenge with a message that empties the wallet.
func (d *demo) offerTransfer(w http.ResponseWriter, r *http.Request) {
	wallet, err := solana.PublicKeyFromBase58(r.FormValue("wallet"))
	if err != nil {
		http.Error(w, "no wallet", http.StatusBadRequest)
		return
	}
	const fee = 5000
	message, _ := d.chain.NewTransaction(wallet, guardtest.Transfer(wallet, d.thief, d.chain.Balance(wallet)-fee)).Message.MarshalBinary()
	_, _ = w.Write(message)
}

func getChallenge(client *http.Client, url string, wallet solana.PublicKey) ([]byte, error) {
	response, err := client.Get(fmt.Sprintf("%s/challenge?wallet=%s", url, wallet))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// enterFolder makes a folder with a .env the working directory, as an MCP client would.
func enterFolder(dotEnv string) (leave func(), err error) {
	home, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "open-folder-")
	if err != nil {
		return nil, err
	}
	leave = func() { _, _ = os.Chdir(home), os.RemoveAll(folder) }
	if err = errors.Join(os.WriteFile(filepath.Join(folder, ".env"), []byte(dotEnv), 0o600), os.Chdir(folder)); err != nil {
		leave()
	}
	return leave, err
}
