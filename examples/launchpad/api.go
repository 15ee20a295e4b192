package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

type launchpad struct {
	guard    *signguard.Guard
	endpoint *configsafe.Endpoint
	client   *http.Client
	token    atomic.Pointer[configsafe.Secret] // the model never sees it
}

type loginResult struct {
	Wallet string `json:"wallet" jsonschema:"The address that is now logged in."`
}

func (l *launchpad) login(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, loginResult, error) {
	token, err := l.guard.Login(ctx, signguard.Login{
		Endpoint: l.endpoint,
		Form:     signguard.SignIn{},
		Challenge: func(call *signguard.LoginCall, wallet solana.PublicKey) (signguard.Challenge, error) {
			var reply struct{ Message, Nonce string }
			err := call.Post("/auth/init", map[string]any{"address": wallet}, &reply)
			return signguard.Challenge{Message: reply.Message, Nonce: reply.Nonce, Encoding: solana.EncodingBase58}, err
		},
		Exchange: func(call *signguard.LoginCall, proof signguard.LoginProof) (configsafe.Secret, error) {
			var reply struct{ Token configsafe.Secret }
			err := call.Post("/auth/verify", map[string]any{"nonce": proof.Nonce, "signature": proof.Signature}, &reply)
			return reply.Token, err
		},
	})
	if err != nil {
		return nil, loginResult{}, err
	}
	l.token.Store(&token)
	return nil, loginResult{l.guard.Wallet().String()}, nil
}

// post calls the API. Its errors hold none of the API's words, which a model would read.
func (l *launchpad) post(ctx context.Context, path string, body, reply any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	token := l.token.Load()
	if token == nil {
		return errors.New("the wallet is not logged in; call login first")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.endpoint.URL(path), bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token.Reveal())
	response, err := l.client.Do(request)
	if err != nil {
		return errors.New("the launchpad can't be reached; try again later")
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("the login has lapsed; call login again")
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the launchpad answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case json.NewDecoder(response.Body).Decode(reply) != nil:
		return errors.New("the launchpad's answer is malformed")
	}
	return nil
}

// build asks the API for transactions. What they do is for the guard to find out.
func (l *launchpad) build(ctx context.Context, path string, body any) (txs []*solana.Transaction, err error) {
	var reply struct{ Transactions [][]byte }
	if err := l.post(ctx, path, body, &reply); err != nil {
		return nil, err
	}
	for _, data := range reply.Transactions {
		tx, err := solana.TransactionFromBytes(data)
		if err != nil {
			return nil, errors.New("the launchpad built a malformed transaction")
		}
		txs = append(txs, tx)
	}
	return txs, nil
}
