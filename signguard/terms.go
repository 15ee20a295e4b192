package signguard

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// terms are all that a proposal binds. Their digest is its id.
type terms struct {
	Nonce        string         `json:"nonce"`
	Wallet       string         `json:"wallet"`
	Policy       string         `json:"policy"`
	Identity     string         `json:"identity"`
	Tool         string         `json:"tool"`
	Arguments    string         `json:"arguments"`
	Call         string         `json:"call"` // see callDigest
	Transactions [][]byte       `json:"transactions"`
	Preview      Preview        `json:"preview"`
	SignOnly     bool           `json:"sign_only"`
	Sequential   bool           `json:"sequential"`
	Action       string         `json:"action"`
	Labels       []string       `json:"labels"`
	Holds        bool           `json:"holds"` // it needs secrets that are in one process's memory
	AskBecause   string         `json:"ask_because"`
	Approval     ApprovalMethod `json:"approval"`
	Reason       string         `json:"reason"`
	TokenDigest  string         `json:"token_digest"`
	Expires      time.Time      `json:"expires"`
}

var errTooManyParts = fmt.Errorf("a request may have at most %d transactions, co-signers and bound secrets", maxBatch)

// validate holds terms to the shapes that a request can have. Whoever can write the ledger can store any others,
// under their true digest, and a form would show them as less than they are.
func (t *terms) validate() error {
	switch {
	case (len(t.Transactions) == 0) == (t.Action == ""):
		return errors.New("a request needs either transactions or an action")
	case len(t.Transactions) > maxBatch, len(t.Labels) > maxBatch:
		return errTooManyParts
	case t.SignOnly && t.Sequential:
		return errors.New("a sequence is sent as it is signed, so it can't be sign-only")
	case len(t.Labels) > 0 && !t.Holds:
		return errors.New("the terms name secrets, and hold none")
	}
	return nil
}

// parseTerms reads a proposal's terms. Every proposal is made through it, a new one too,
// so each that is shown, approved or executed is valid and has a preview of all that it would sign.
func parseTerms(encoded []byte) (terms, error) {
	var t terms
	if err := json.Unmarshal(encoded, &t); err != nil {
		return t, err
	}
	if err := t.validate(); err != nil {
		return t, err
	}
	if len(t.Preview.Effects) != len(t.Transactions) {
		return t, errors.New("the preview is not of the proposal's transactions")
	}
	for i, e := range t.Preview.Effects {
		if e == nil && (i == 0 || !t.Sequential) {
			return t, errors.New("the preview leaves out a transaction")
		}
	}
	return t, nil
}

func (t terms) proposal(id string) *Proposal {
	return &Proposal{
		ID: id, Identity: t.Identity, Tool: t.Tool, Arguments: t.Arguments, Action: t.Action, SecretLabels: t.Labels, Preview: t.Preview,
		SignOnly: t.SignOnly, Expires: t.Expires, Approval: t.Approval, Reason: t.Reason, Status: StatusPending,
	}
}
