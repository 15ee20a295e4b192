package signguard_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// checkWords holds a book to its golden file, and to plain words. Its headings are for the reviewer alone.
func checkWords(t *testing.T, name string, book *golden.Book) {
	t.Helper()
	for line := range strings.Lines(book.String()) {
		if term := golden.Jargon.FindString(line); term != "" && !strings.HasPrefix(line, "## ") {
			t.Errorf("%q is no plain word, in: %s", term, line)
		}
	}
	golden.Check(t, name, book.String())
}

// messages returns what a refusal says, in an order that no address decides.
func messages(t *testing.T, book *golden.Book, err error) string {
	t.Helper()
	refusal, ok := errors.AsType[*signguard.Refusal](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	var lines []string
	for _, v := range refusal.Violations {
		lines = append(lines, book.Steady(v.Message))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestWordsOfRefusedThefts(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	var book golden.Book
	seen := map[string]bool{}
	for _, s := range guardtest.Harmful() {
		c := s.Build(chain)
		config, intent := configFor(c, chain.Node)
		_, err := must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)
		text := messages(t, &book, err)
		if wording := strings.Map(withoutDigits, text); !seen[wording] {
			seen[wording] = true
			book.Add(s.Name, text)
		}
	}
	checkWords(t, "thefts.txt", &book)
}

func withoutDigits(r rune) rune {
	if strings.ContainsRune("0123456789.", r) {
		return -1
	}
	return r
}

func TestWordsOfHonestTransactions(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	var book golden.Book
	seen := map[string]bool{}
	for _, s := range guardtest.Honest() {
		c := s.Build(chain)
		config, intent := configFor(c, chain.Node)
		withFloors(&config)
		intent.Floors = true
		r := signguard.Request{Transactions: []*solana.Transaction{c.Tx}, Intent: intent, CoSigners: c.CoSigners, SignOnly: true}
		p, err := must(signguard.New(t.Context(), config)).Propose(t.Context(), r)
		noError(t, err)
		text := book.Steady(p.Preview.String())
		if wording := strings.Map(withoutDigits, text); !seen[wording] {
			seen[wording] = true
			book.Add(s.Name, text)
		}
	}
	checkWords(t, "previews.txt", &book)
}

// A shop is a desk that asks about everything, with a well-known token and a friend to pay.
type shop struct {
	*desk
	book   golden.Book
	usdc   guardtest.Mint
	friend solana.PublicKey
}

const usdCent = 10_000

func newShop(t *testing.T, adjust ...func(*signguard.Config)) *shop {
	chain := guardtest.New(t)
	s := &shop{friend: solana.NewWallet().PublicKey()}
	s.usdc = chain.NewMint(guardtest.MintOptions{
		Address: assets.Known[1].Mint, Decimals: 6, FreezeAuthority: guardtest.NewAddress(),
	})
	usual := func(c *signguard.Config) {
		c.Policy.MaxSpend[s.usdc.Address] = 5000 * usdCent
		c.Policy.Approval = signguard.Approval{MaxPending: 64}
		c.Policy.Budgets = []signguard.Budget{
			{Asset: signguard.SOL, Max: 6 * sol, Window: 24 * time.Hour},
			{Asset: signguard.SOL, Max: 20 * sol, Window: 7 * 24 * time.Hour},
			{Asset: s.usdc.Address, Max: 10_000 * usdCent, Window: 7 * 24 * time.Hour},
		}
		c.Approver = answer(true)
	}
	s.desk = newDesk(t, chain, append([]func(*signguard.Config){usual, withFloors}, adjust...)...)
	chain.MintTo(s.usdc, s.Wallet(), 2000*usdCent)
	s.book.Name("WALLET", s.Wallet())
	s.book.Name("FRIEND", s.friend)
	return s
}

func (s *shop) request(spend signguard.Amounts, instructions ...solana.Instruction) signguard.Request {
	return signguard.Request{Transactions: []*solana.Transaction{s.tx(instructions...)}, Intent: signguard.Intent{Spend: spend}}
}

func (s *shop) tokenPayment(to solana.PublicKey, n uint64) signguard.Request {
	return s.request(signguard.Amounts{s.usdc.Address: n},
		s.usdc.CreateAccount(s.Wallet(), to), s.usdc.Transfer(s.Wallet(), to, n))
}

func (s *shop) purchase(mint guardtest.Mint) signguard.Request {
	pool := s.chain.NewPool(guardtest.WrappedSOL, 1000*sol, mint, 15_000_000*usdCent)
	r := s.request(lamports(sol/2), pool.Swap(s.Wallet(), guardtest.WrappedSOL, sol/2, 7500*usdCent)...)
	r.Intent.Receive = signguard.Amounts{mint.Address: 7000 * usdCent}
	return r
}

func TestWordsOfForms(t *testing.T) {
	t.Parallel()
	s := newShop(t, func(c *signguard.Config) {
		c.Policy.Identities = map[string]signguard.Identity{"ann": {
			Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true,
			Budgets: []signguard.Budget{{Asset: signguard.SOL, Max: sol, Window: time.Hour}, {Signatures: true, Max: 10, Window: time.Minute}},
		}}
	})
	form := func(heading string, r signguard.Request) { s.book.Add(heading, s.propose(r).String()) }

	r := s.payment(s.friend, sol/20)
	r.Tool, r.PriorityFee = "transfer", true
	form("a payment", r)
	r.Identity = "ann"
	form("a payment by an identity with budgets of its own", r)
	form("a token payment that opens the recipient's account", s.tokenPayment(s.friend, 250*usdCent))
	form("a purchase of a well-known token", s.purchase(s.usdc))
	form("a purchase of a token that others have powers over", s.purchase(s.chain.NewMint(guardtest.MintOptions{
		Decimals: 6, FreezeAuthority: guardtest.NewAddress(), PermanentDelegate: guardtest.NewAddress(),
	})))
	r = s.purchase(s.usdc)
	r.SignOnly = true
	form("a purchase that the requester sends", r)

	var transfers []solana.Instruction
	for i := range uint64(12) {
		transfers = append(transfers, guardtest.Transfer(s.Wallet(), solana.NewWallet().PublicKey(), (i+1)*sol/100))
	}
	form("a payroll", s.request(lamports(sol), transfers...))
	r = s.request(lamports(sol), transfers[0])
	r.Transactions = append(r.Transactions, s.tx(transfers[1]))
	form("a batch", r)
	r = s.request(signguard.Amounts{s.usdc.Address: 300 * usdCent}, s.usdc.CreateAccount(s.Wallet(), s.friend), s.usdc.Transfer(s.Wallet(), s.friend, usdCent))
	r.Transactions = append(r.Transactions, s.tx(s.usdc.Transfer(s.Wallet(), s.friend, 2*usdCent)))
	r.Sequential = true
	form("a sequence", r)
	r.Intent.Controls = []signguard.Exception{{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: s.friend, Max: 1000 * usdCent}}
	form("a sequence whose later step may hand over a power", r)
	form("an action of the host's", signguard.Request{Action: "publish the price list"})
	checkWords(t, "forms.txt", &s.book)
}

func TestAFormCountsWhatWasSpentSinceItWasProposed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	waiting := s.propose(s.payment(s.friend, sol))
	equal(t, "left", waiting.Budgets[0].Left, 5*sol-fee)
	s.run(s.payment(s.friend, 2*sol))
	equal(t, "left, later", must(s.Status(t.Context(), waiting.ID)).Budgets[0].Left, 3*sol-2*fee)
	equal(t, "left, to an operator", must(s.admin.Pending(t.Context()))[0].Budgets[0].Left, 3*sol-2*fee)

	var asked *signguard.Proposal
	s.config.Approver = signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		asked = p
		return false, nil
	})
	s.restart()
	_, err := s.Sign(t.Context(), s.pay(s.friend, sol/2), signguard.Intent{Spend: lamports(sol / 2)})
	refused(t, err, signguard.CodeApprovalDenied)
	equal(t, "left, when Sign asks", asked.Budgets[0].Left, 7*sol/2-2*fee)
}

func TestWordsOfLimits(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	ctx := t.Context()
	refusal := func(heading string, err error) { s.book.Add(heading, messages(t, &s.book, err)) }
	proposing := func(heading string, r signguard.Request) { refusal(heading, second(s.Propose(ctx, r))) }

	proposing("more than one transaction may spend", s.payment(s.friend, 6*sol))
	other := s.chain.NewMint(guardtest.MintOptions{Decimals: 6})
	s.chain.MintTo(other, s.Wallet(), usdCent)
	s.chain.MintTo(other, s.friend, 0)
	proposing("a token that policy doesn't name", s.request(signguard.Amounts{other.Address: usdCent}, other.Transfer(s.Wallet(), s.friend, usdCent)))
	r := s.payment(s.friend, sol)
	r.Identity = "nobody"
	proposing("an unknown identity", r)

	r = s.payment(s.friend, 4*sol)
	r.IdempotencyKey = "rent"
	paid := s.run(r)
	proposing("a budget that is used up", s.payment(s.friend, 3*sol))
	r = s.payment(s.friend, sol)
	r.IdempotencyKey = "rent"
	proposing("a key that was used for something else", r)
	refusal("a proposal that was executed", second(s.Execute(ctx, paid.Proposal)))
	refusal("an unknown proposal", second(s.Status(ctx, strings.Repeat("0", 64))))

	waiting := s.propose(s.payment(s.friend, sol))
	refusal("no approver", second(s.Execute(ctx, waiting.ID, signguard.ApprovedBy(nil))))
	refusal("the approver says no", second(s.Execute(ctx, waiting.ID, signguard.ApprovedBy(answer(false)))))
	refusal("a denied proposal", second(s.Execute(ctx, waiting.ID)))
	waiting = s.propose(s.payment(s.friend, sol))
	noError(t, s.Cancel(ctx, waiting.ID))
	refusal("a cancelled proposal", second(s.Execute(ctx, waiting.ID)))

	tx := s.pay(s.friend, sol/10)
	must(s.Sign(ctx, tx, signguard.Intent{Spend: lamports(sol / 10)}))
	refusal("the same bytes again", second(s.Sign(ctx, tx, signguard.Intent{Spend: lamports(sol / 10)})))
	refusal("a transaction as a message", second(s.SignMessage(ctx, must(tx.Message.MarshalBinary()), signguard.SignIn{Domain: "example.com"})))
	refusal("another form of message", second(s.SignMessage(ctx, []byte("I agree"), signguard.SignIn{Domain: "example.com"})))
	s.chain.ExpireBlockhashes()
	tx.Message.RecentBlockhash = solana.Hash{1}
	refusal("an old blockhash", second(s.Sign(ctx, tx, signguard.Intent{Spend: lamports(sol / 10)})))

	waiting = s.propose(s.payment(s.friend, sol))
	s.config.Policy.Floors = signguard.FloorsRequired
	s.restart()
	refusal("a policy that changed", second(s.Execute(ctx, waiting.ID)))
	r = s.purchase(s.usdc)
	r.SignOnly = true
	proposing("floors are required, and can't be added", r)
	noError(t, s.admin.Freeze(ctx, "ops", "a drill"))
	proposing("a freeze", s.payment(s.friend, sol))
	checkWords(t, "limits.txt", &s.book)
}

func TestABudgetSaysWhenItHasRoomAgain(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	now := time.Date(2026, 12, 1, 14, 4, 30, 0, time.UTC)
	s.SetClock(func() time.Time { return now })
	for range 2 {
		s.run(s.payment(s.friend, 5*sol/2))
		now = now.Add(3 * time.Hour)
	}
	for need, want := range map[uint64]string{
		2 * sol: "There is room again at 14:05 UTC on 2 December 2026.",
		4 * sol: "There is room again at 17:05 UTC on 2 December 2026.",
	} {
		said := refused(t, second(s.Propose(t.Context(), s.payment(s.friend, need))), signguard.CodeBudgetExceeded).Message
		if !strings.HasSuffix(said, want) {
			t.Errorf("for %d it says %q, want the end %q", need, said, want)
		}
	}
	now = time.Date(2026, 12, 2, 14, 5, 0, 0, time.UTC)
	s.propose(s.payment(s.friend, 2*sol))
}
