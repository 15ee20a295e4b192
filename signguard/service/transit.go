package service

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
	"github.com/signsafe/signsafe/signguard/login"
)

// The transit routes speak the part of Vault's protocol that solana-keychain uses. Its clients send a transaction's
// message or a text to one route, take back only a signature, and can't wait for a person.

const (
	vaultTokenHeader = "X-Vault-Token"
	// transitWait is less than the 30 seconds after which those clients give up.
	transitWait = 25 * time.Second
)

func isTransit(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, transitPath) }

// withVaultToken moves a transit client's credential to where the screen looks for one. Two that differ are refused.
func withVaultToken(r *http.Request) *http.Request {
	tokens := r.Header.Values(vaultTokenHeader)
	if tokens == nil || !isTransit(r) {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Del(vaultTokenHeader)
	for _, token := range tokens {
		if r.Header.Get("Authorization") != "Bearer "+token {
			r.Header.Add("Authorization", "Bearer "+token)
		}
	}
	return r
}

type object = map[string]any

func (v *visit) transitKey() {
	key := object{"name": "ed25519", "public_key": base64.StdEncoding.EncodeToString(v.guard.Wallet().Bytes())}
	v.write(http.StatusOK, object{"data": object{
		"name": "wallet", "type": "ed25519", "supports_signing": true, "exportable": false,
		"latest_version": 1, "keys": object{"1": key},
	}})
}

func transitArguments(input *string) arguments {
	return arguments{"input": {input, "a string of base64"}}
}

// transitSign treats whatever could be read as a transaction as one, so that none is ever signed as a text.
func (v *visit) transitSign() {
	var encoded string
	var input []byte
	err := transitArguments(&encoded).decode(v.body)
	if err == nil {
		input, err = fromBase64("input", encoded)
	}
	if err != nil {
		v.refuse(err)
		return
	}
	ctx, cancel := context.WithTimeout(v.ctx, transitWait)
	defer cancel()
	v.ctx = ctx
	if login.IsTransaction(input) {
		v.transitTransaction(input)
		return
	}
	signature, err := v.guard.SignListedMessage(v.ctx, input)
	if err != nil {
		v.reply(refusalOf(err))
		return
	}
	v.transitSignature(signature)
}

func (v *visit) transitTransaction(message []byte) {
	if !v.use(signTool) {
		return
	}
	tx, err := fromMessage(message)
	if err != nil {
		v.refuse(answer.BadArgument("input", fmt.Errorf("it is not exactly one transaction's message (%w)", err)))
		return
	}
	r := v.outcomeOf(signguard.Request{
		Identity: v.identity, Transactions: []*solana.Transaction{tx.Copy()}, SignOnly: true, Renewable: true,
		Intent: signguard.Intent{FromSimulation: true},
	})
	if r.Transaction == "" {
		v.reply(r)
		return
	}
	signed := r.Outcomes[0].Transaction
	signature := signed.Signatures[slices.Index(signed.Message.AccountKeys, v.guard.Wallet())]
	if !signature.Verify(v.guard.Wallet(), message) {
		v.refuse(errors.New("the guard's signature is of another message, which this route can't return"))
		return
	}
	v.transitSignature(signature)
}

// fromMessage returns the transaction, with blank signatures, whose message is exactly these bytes.
func fromMessage(message []byte) (*wire.Tx, error) {
	const versioned, v1 = 0x80, 0x81
	signers := message[0]
	if signers >= versioned && len(message) > 1 {
		signers = message[1]
	}
	blanks := make([]byte, int(signers)*solana.SignatureLength)
	whole := slices.Concat([]byte{signers}, blanks, message)
	if message[0] == v1 {
		whole = slices.Concat(message, blanks)
	}
	tx, err := wire.Decode(whole)
	if err == nil && !bytes.Equal(tx.MessageBytes(), message) {
		err = errors.New("it has other bytes too")
	}
	return tx, err
}

func (v *visit) transitSignature(signature solana.Signature) {
	encoded := "vault:v1:" + base64.StdEncoding.EncodeToString(signature[:])
	v.write(http.StatusOK, object{"data": object{"signature": encoded, "key_version": 1}})
}

// transitError puts all of a result into one text, which is all that Vault's clients show.
func (v *visit) transitError(status int, r *result) {
	text := r.Message
	switch {
	case r.Status == signguard.StatusPending:
		text = fmt.Sprintf("[%s] This route can't wait for a person. %s", signguard.CodeApprovalRequired, text)
	case len(r.Violations) > 0:
		text = fmt.Sprintf("[%s] %s", r.Violations[0].Code, text)
	}
	if status < http.StatusBadRequest || status == http.StatusUnprocessableEntity {
		status = http.StatusForbidden
	}
	v.write(status, object{"errors": []string{text}})
}
