package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
)

// A submission is the body of /v1/sign or /v1/send. Its JSON is what the audit record and an approver see of it.
type submission struct {
	Transaction    string             `json:"-"`
	Transactions   []string           `json:"-"`
	IdempotencyKey string             `json:"-"`
	OnApproval     bool               `json:"-"`
	Spend          map[string]string  `json:"spend,omitzero"`
	Receive        map[string]string  `json:"receive,omitzero"`
	To             []solana.PublicKey `json:"to,omitempty"`
	Actions        []signguard.Action `json:"actions,omitempty"`
	Floors         bool               `json:"floors,omitempty"`
	Sequential     bool               `json:"sequential,omitempty"`
	PriorityFee    bool               `json:"priority_fee,omitempty"`
}

// arguments returns what a tool's route takes.
func (s *submission) arguments(tool string) arguments {
	const amounts = `an object of decimal strings, such as {"SOL": "0.5"}`
	const boolean = "true or false"
	a := arguments{
		"transaction":     {&s.Transaction, "a string of base64"},
		"transactions":    {&s.Transactions, "a list of strings of base64"},
		"idempotency_key": {&s.IdempotencyKey, "a string"},
		"spend":           {&s.Spend, amounts},
		"receive":         {&s.Receive, amounts},
		"to":              {&s.To, "a list of Solana addresses"},
		"actions":         {&s.Actions, "a list of strings"},
	}
	if tool == signTool {
		a["floors"] = argument{&s.Floors, boolean}
		return a
	}
	a["sequential"] = argument{&s.Sequential, boolean}
	a["execute_on_approval"] = argument{&s.OnApproval, boolean}
	a["priority_fee"] = argument{&s.PriorityFee, boolean}
	return a
}

// submit serves /v1/sign and /v1/send.
func (v *visit) submit() {
	var s submission
	err := s.arguments(v.tool).decode(v.body)
	if err != nil {
		v.refuse(err)
		return
	}
	r, err := v.request(s)
	switch {
	case err == nil:
		v.deliver(v.outcomeOf(r))
	case s.IdempotencyKey != "" && refusalOf(err).has(answer.CodeCouldNotCheck):
		v.reply(notLookedUp(err)) // the key can't be looked up without the intent
	default:
		v.refuse(err)
	}
}

// request leaves Tool to the context. The guard then knows a retry by its intent and its transactions, whatever
// their blockhash, which a client that builds them again can't keep the same.
func (v *visit) request(s submission) (r signguard.Request, err error) {
	r = signguard.Request{
		Identity: v.identity, IdempotencyKey: s.IdempotencyKey, Sequential: s.Sequential, PriorityFee: s.PriorityFee,
		SignOnly: v.tool == signTool, Renewable: v.tool == signTool, ExecuteOnApproval: s.OnApproval,
		Intent: signguard.Intent{
			To: s.To, Actions: s.Actions, Floors: s.Floors, FromSimulation: s.Spend == nil && s.Receive == nil,
		},
	}
	r.Transactions, err = s.transactions()
	if err != nil {
		return r, err
	}
	r.Intent.Spend, err = v.guard.ParseAmounts(v.ctx, s.Spend)
	if err != nil {
		return r, blame("spend", err)
	}
	r.Intent.Receive, err = v.guard.ParseAmountsAfter(v.ctx, s.Receive, r.Transactions[0])
	if err != nil {
		return r, blame("receive", err)
	}
	r.Arguments, _ = json.Marshal(s) // it came from JSON
	if !r.SignOnly {
		r.DeliveryKey, err = deliveryKey(r)
	}
	return r, err
}

func (s submission) transactions() (list []*solana.Transaction, _ error) {
	name, texts := "transactions", s.Transactions
	switch {
	case len(texts) == 0:
		name, texts = "transaction", []string{s.Transaction}
	case s.Transaction != "":
		return nil, answer.BadArgument(name, errors.New("give either this or transaction, and not both"))
	}
	for _, text := range texts {
		data, err := fromBase64(name, text)
		if err != nil {
			return nil, err
		}
		tx, err := wire.Decode(data)
		if err != nil {
			return nil, answer.BadArgument(name, fmt.Errorf("it is not one whole transaction (%w)", err))
		}
		list = append(list, tx.Copy())
	}
	return list, nil
}

// blame makes err a refusal of the named argument, unless the node is at fault.
func blame(name string, err error) error {
	if errors.Is(err, signguard.ErrBadInput) {
		return answer.BadArgument(name, err)
	}
	return err
}

// deliveryKey is equal for the requests that send the same, on any blockhash and with any idempotency key.
func deliveryKey(r signguard.Request) (string, error) {
	parts := []byte(r.Arguments)
	for _, tx := range r.Transactions {
		message := tx.Message
		message.RecentBlockhash = solana.Hash{}
		encoded, err := message.MarshalBinary()
		if err != nil {
			return "", err
		}
		parts = fmt.Append(parts, digest.Of(encoded))
	}
	return sendTool + " " + digest.Of(parts), nil
}

// outcomeOf takes a request as far as it goes with nobody asked. The guard records what it refuses.
func (v *visit) outcomeOf(r signguard.Request) *result {
	if v.probe() != "" {
		return v.dryRun(r)
	}
	if r.DeliveryKey != "" && r.IdempotencyKey == "" {
		earlier, err := v.guard.Undelivered(v.ctx, r)
		if err != nil {
			return notLookedUp(err)
		}
		if earlier != nil {
			repeat := v.execute(earlier, "")
			repeat.Message = answer.Repeat + repeat.Message
			return repeat
		}
	}
	p, err := v.guard.Submit(v.ctx, r, signguard.ApprovedBy(nil))
	if err == nil {
		return v.standing(p)
	}
	refused := refusalOf(err)
	if r.IdempotencyKey == "" || !refused.has(answer.CodeCouldNotCheck) {
		return refused
	}
	// The failure may have come before the key was looked up, and an earlier request may have paid under it.
	ctx, cancel := v.lastLook()
	defer cancel()
	earlier, err := v.guard.Recall(ctx, r)
	switch {
	case err != nil:
		return notLookedUp(err)
	case earlier != nil:
		return v.after(earlier, refused)
	}
	return refused
}

// dryRun makes every check of a canary's request, and stores and signs nothing.
func (v *visit) dryRun(r signguard.Request) *result {
	r.DryRun = true
	p, err := v.guard.Propose(v.ctx, r)
	if err != nil {
		return refusalOf(err)
	}
	return ended(p, answer.CodeDryRun, answer.DryRun)
}

// deliver answers, and notes that a caller which still waits is being told what it has sent. Until then, the same
// request gets that outcome, and pays nothing more.
func (v *visit) deliver(r *result) {
	isOutcome := r.Status == signguard.StatusLanded || r.Status == signguard.StatusFailed
	if !isOutcome || r.Proposal == "" || v.probe() != "" {
		v.reply(r)
		return
	}
	isWaiting := func() bool { return v.r.Context().Err() == nil }
	if isWaiting() {
		v.setDelivery(r.Proposal, signguard.Delivered)
		if !isWaiting() { // it left while the ledger was written
			v.setDelivery(r.Proposal, signguard.MaybeDelivered)
		}
	}
	v.reply(r)
}

func (v *visit) setDelivery(id string, state signguard.Delivery) {
	err := v.guard.SetDelivery(context.WithoutCancel(v.ctx), id, state)
	if err != nil {
		v.logger.WarnContext(v.ctx, "the service could not note whether a result was delivered", "error", err)
	}
}
