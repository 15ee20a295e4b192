// Package x402test sells things by x402 on a local chain, through the official facilitator's code.
package x402test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/npmcache"
)

//go:embed ts/facilitator.js ts/package.json ts/package-lock.json ts/.npmrc
var sources embed.FS

// install puts the script and its pinned packages in the user's cache, unless they are there.
var install = sync.OnceValues(func() (string, error) {
	script, _ := sources.ReadFile("ts/facilitator.js")
	lock, _ := sources.ReadFile("ts/package-lock.json")
	name := fmt.Sprintf("x402-facilitator-%.6x", sha256.Sum256(append(script, lock...)))
	return npmcache.Entry(name, func(dir string) error {
		files, _ := fs.Sub(sources, "ts")
		if err := os.CopyFS(dir, files); err != nil {
			return err
		}
		return npmcache.Install(context.Background(), dir)
	})
})

// A Facilitator is @x402/svm's, in a process of its own.
type Facilitator struct {
	// FeePayer is the address that pays the network's fees.
	FeePayer solana.PublicKey
	url      string
}

// NewFacilitator starts one that stops when the test ends. feePayer must hold SOL on the node's chain.
func NewFacilitator(t testing.TB, rpcURL string, feePayer solana.PrivateKey) *Facilitator {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal("start the facilitator:", err)
		}
	}
	dir, err := install()
	must(err)
	node := exec.Command("node", filepath.Join(dir, "facilitator.js"))
	node.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS=") // it uses no TLS, and starts faster without them
	node.Stderr = os.Stderr
	stdin, err := node.StdinPipe()
	must(err)
	stdout, err := node.StdoutPipe()
	must(err)
	must(node.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = node.Wait()
	})
	must(json.NewEncoder(stdin).Encode(map[string]any{"rpcUrl": rpcURL, "key": []byte(feePayer)}))
	var port int
	_, err = fmt.Fscanln(stdout, &port)
	must(err)
	return &Facilitator{FeePayer: feePayer.PublicKey(), url: fmt.Sprint("http://127.0.0.1:", port)}
}

// A verdict is the answer to "verify" or to "settle".
type verdict struct {
	IsValid       bool   `json:"isValid,omitempty"`
	InvalidReason string `json:"invalidReason,omitempty"`
	Success       bool   `json:"success"`
	ErrorReason   string `json:"errorReason,omitempty"`
	Transaction   string `json:"transaction"`
	Network       string `json:"network"`
	Payer         string `json:"payer"`
}

func (f *Facilitator) ask(step string, payload json.RawMessage, requirements any) (v verdict, err error) {
	body, err := json.Marshal(map[string]any{"payload": payload, "requirements": requirements})
	if err != nil {
		return v, err
	}
	response, err := http.Post(f.url+"/"+step, "application/json", bytes.NewReader(body))
	if err != nil {
		return v, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&v)
	return v, err
}
