package signguard_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// A board is a desk with two operators, both of whom must approve above 0.5 SOL. One has a key file and a passkey.
type board struct {
	*desk
	annsFile        solana.PrivateKey
	annsPhone, bobs keytest.Passkey
	payee           solana.PublicKey
}

func newBoard(t *testing.T, above signguard.Amounts) *board {
	const origin = "https://console.example.com"
	b := &board{annsFile: solana.NewWallet().PrivateKey, annsPhone: keytest.New(origin), bobs: keytest.New(origin)}
	b.payee = guardtest.NewAddress()
	b.desk = newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Approval = signguard.Approval{
			Operators: map[string]solana.PublicKey{"ann": b.annsFile.PublicKey()},
			Devices:   map[string][]string{"ann": {b.annsPhone.String()}, "bob": {b.bobs.String()}},
			Quorums:   []signguard.Quorum{{Above: above, Operators: 2}},
		}
		c.Policy.Identities = map[string]signguard.Identity{
			"bob": {Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true},
		}
	})
	return b
}

// endorse stores a passkey's assertion on one id in the row of another, as anyone who can write the ledger could.
func (b *board) endorse(id string, key keytest.Passkey, signed string) {
	var row rows.Proposal
	noError(b.t, json.Unmarshal(b.row(rows.ProposalKey(id)), &row))
	proof := key.Assert(operatorkey.Challenge(rows.ApprovalText(signed)))
	row.Endorsements = append(row.Endorsements, rows.Endorsement{Device: key.String(), Proof: proof})
	b.setRow(rows.ProposalKey(id), must(json.Marshal(row)))
}

func (b *board) stillWaits(id string, options ...signguard.Option) {
	b.t.Helper()
	options = append(options, signguard.ApprovedBy(answer(true)))
	refused(b.t, second(b.Execute(b.t.Context(), id, options...)), signguard.CodeApprovalRequired)
	equal(b.t, "approved", must(b.Status(b.t.Context(), id, options...)).Approved, false)
}

func TestAQuorumCountsEachPersonOnce(t *testing.T) {
	t.Parallel()
	b, ctx := newBoard(t, lamports(sol/2)), t.Context()
	small, large := b.propose(b.payment(b.payee, sol/2)), b.propose(b.payment(b.payee, sol))
	b.endorse(small.ID, b.bobs, small.ID)
	equal(t, "approver", must(b.Execute(ctx, small.ID)).Approver, "operator bob")

	noError(t, b.admin.Approve(ctx, large.ID, b.annsFile))
	b.endorse(large.ID, b.annsPhone, large.ID)
	b.endorse(large.ID, b.annsPhone, large.ID)
	b.endorse(large.ID, b.bobs, small.ID)
	b.endorse(large.ID, keytest.New(b.bobs.Origin), large.ID)
	b.stillWaits(large.ID)
	b.endorse(large.ID, b.bobs, large.ID)
	equal(t, "approver", must(b.Execute(ctx, large.ID)).Approver, "operators ann and bob")

	own := b.payment(b.payee, sol)
	own.Identity = "bob"
	id := b.propose(own).ID
	b.endorse(id, b.annsPhone, id)
	b.endorse(id, b.bobs, id)
	b.stillWaits(id, signguard.As("bob"))
	equal(t, "paid", b.chain.Balance(b.payee), sol+sol/2)
}

// Only a simulation gives the price, so nothing but the last check knows that this proposal needs two.
func TestALedgersWriterCannotLowerAQuorum(t *testing.T) {
	t.Parallel()
	b := newBoard(t, signguard.Amounts{signguard.USD: 50e6})
	b.chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 100e8})
	honest := b.propose(b.payment(b.payee, sol))
	equal(t, "quorum", honest.Quorum, 2)
	var row rows.Proposal
	noError(t, json.Unmarshal(b.row(rows.ProposalKey(honest.ID)), &row))
	row.Encoded = []byte(strings.Replace(string(row.Encoded), `,"quorum":2`, "", 1))
	forged := digest.Of(row.Encoded)
	b.setRow(rows.ProposalKey(forged), must(json.Marshal(row)))
	b.endorse(forged, b.bobs, forged)
	why := refused(t, second(b.Execute(t.Context(), forged)), signguard.CodeProposalInvalid)
	equal(t, "it needs more", strings.Contains(why.Message, "more approval"), true)
}

func TestOneDenialEndsAQuorumAndGivesItsReason(t *testing.T) {
	t.Parallel()
	b, ctx := newBoard(t, lamports(0)), t.Context()
	id := b.propose(b.payment(b.payee, sol)).ID
	b.endorse(id, b.annsPhone, id)
	b.endorse(id, b.bobs, id)
	noError(t, b.admin.DenyBecause(ctx, id, "ann", "wrong \"invoice\"\n"))
	why := refused(t, second(b.Execute(ctx, id)), signguard.CodeApprovalDenied)
	equal(t, "the reason is quoted", strings.Contains(why.Message, `"wrong 'invoice'\n"`), true)
}

func TestReplicasExecuteAnApprovedProposalOnceAndAfterARestart(t *testing.T) {
	t.Parallel()
	b, ctx := newBoard(t, lamports(0)), t.Context()
	r := b.payment(b.payee, sol/4)
	unasked := b.propose(r).ID
	r.ExecuteOnApproval = true
	id := b.propose(r).ID
	b.Close()
	for range 3 {
		b.restart()
		t.Cleanup(b.Close)
		noError(t, b.Settle(ctx))
	}
	for _, each := range []string{unasked, id} {
		b.endorse(each, b.bobs, each)
		b.endorse(each, b.annsPhone, each)
	}
	for end := time.Now().Add(time.Minute); must(b.Status(ctx, id)).Status != signguard.StatusLanded; {
		equal(t, "in time", time.Now().Before(end), true)
		time.Sleep(20 * time.Millisecond)
	}
	equal(t, "the other", must(b.Status(ctx, unasked)).Status, signguard.StatusPending)
	equal(t, "paid", b.chain.Balance(b.payee), sol/4)

	r.Secrets = map[string]configsafe.Secret{"api": configsafe.NewSecret("a secret that nobody would get")}
	if _, err := b.Propose(ctx, r); err == nil {
		t.Error("a proposal with a result for its caller can be executed with no caller")
	}
}

func TestAPolicyCannotCountOnePersonTwice(t *testing.T) {
	phone := keytest.New("https://console.example.com")
	elsewhere, inBrowser := phone, phone
	elsewhere.Origin, inBrowser.Origin = "https://other.example.com", ""
	two := []signguard.Quorum{{Above: lamports(1), Operators: 2}}
	for want, approval := range map[string]signguard.Approval{
		"list each key once":  {Devices: map[string][]string{"ann": {phone.String()}, "bob": {elsewhere.String()}}},
		"only in case":        {Devices: map[string][]string{"ann": {phone.String()}, "Ann": {keytest.New(phone.Origin).String()}}},
		"browser_keys = true": {Devices: map[string][]string{"ann": {inBrowser.String()}}},
		"the policy lists 1":  {Devices: map[string][]string{"ann": {phone.String(), seeded(1).PublicKey().String()}}, Quorums: two},
		"is listed for \"a\"": {Operators: map[string]solana.PublicKey{"a": seeded(1).PublicKey(), "b": seeded(1).PublicKey()}, Quorums: two},
	} {
		err := signguard.Policy{Approval: approval}.Validate()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, and not %s", err, want)
		}
	}
}
