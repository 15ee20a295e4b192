package signguard_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestAFailedSimulationNamesItsCause(t *testing.T) {
	t.Parallel()
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		t.Run(kind.String(), func(t *testing.T) {
			s := newShop(t)
			s.node.SetKind(kind)
			fails := func(heading string, instructions ...solana.Instruction) {
				_, err := s.Propose(t.Context(), s.request(nil, instructions...))
				s.book.Add(heading, refused(t, err, signguard.CodeSimulationFailed).Message)
			}
			tokenFailures(s, fails)
			solFailures(s, fails)
			checkWords(t, "failures.txt", &s.book)
		})
	}
}

func solFailures(s *shop, fails func(string, ...solana.Instruction)) {
	wallet := s.Wallet()
	holds := func(n uint64) { s.chain.SetAccount(wallet, guardtest.Account{Lamports: n}) }
	fails("more SOL than there is", guardtest.Transfer(wallet, s.friend, 500*sol))
	fails("the same, inside a program", guardtest.Relay(guardtest.Transfer(wallet, s.friend, 500*sol)))
	fails("too little for a new address", guardtest.Transfer(wallet, s.friend, 1000))
	fails("too little would be left", guardtest.Transfer(wallet, s.friend, 10*sol-fee-1))
	fails("a program that is not there", solana.NewInstruction(guardtest.NewAddress(), nil, nil))
	fails("an error that is not known", solana.NewInstruction(solana.MemoProgramID, nil, []byte{0xff}))
	holds(s.chain.Rent(0) + 2*fee)
	fails("too little for a new token account", s.usdc.CreateAccount(wallet, guardtest.NewAddress()))
	holds(fee - 1)
	fails("too little for the fee", guardtest.Transfer(wallet, wallet, 1))
	holds(0)
	fails("no SOL at all", guardtest.Transfer(wallet, wallet, 1))
}

func tokenFailures(s *shop, fails func(string, ...solana.Instruction)) {
	wallet := s.Wallet()
	held := func(options guardtest.MintOptions) guardtest.Mint {
		mint := s.chain.NewMint(options)
		s.chain.MintTo(mint, wallet, 10)
		s.chain.MintTo(mint, s.friend, 0)
		return mint
	}
	fails("the recipient has no account", s.usdc.Transfer(wallet, s.friend, usdCent))
	s.chain.MintTo(s.usdc, s.friend, 0)
	fails("more of a token than there is", s.usdc.Transfer(wallet, s.friend, 9000*usdCent))
	fails("the same, inside a program", guardtest.Relay(s.usdc.Transfer(wallet, s.friend, 9000*usdCent)))
	for _, token2022 := range []bool{false, true} {
		unheld := s.chain.NewMint(guardtest.MintOptions{Token2022: token2022})
		fails("a token that is not held", unheld.CreateAccount(wallet, s.friend), unheld.Transfer(wallet, s.friend, 1))
	}

	const stateAt, frozen = 108, 2
	for _, owner := range []solana.PublicKey{wallet, s.friend} {
		mint := held(guardtest.MintOptions{FreezeAuthority: guardtest.NewAddress()})
		account := s.chain.Account(mint.Account(owner))
		account.Data[stateAt] = frozen
		s.chain.SetAccount(mint.Account(owner), *account)
		fails("a frozen account", mint.Transfer(wallet, s.friend, 1))
	}

	mint := held(guardtest.MintOptions{Token2022: true})
	account := s.chain.Account(mint.Account(s.friend))
	account.Data = append(account.Data, 8, 0, 1, 0, 1) // the extension that requires memos, switched on
	account.Lamports = s.chain.Rent(len(account.Data))
	s.chain.SetAccount(mint.Account(s.friend), *account)
	fails("a memo is required", mint.Transfer(wallet, s.friend, 1))
	fails("a token that can't move", held(guardtest.MintOptions{NonTransferable: true}).Transfer(wallet, s.friend, 1))

	// The relay can't read a hook's call, so as a hook it refuses every transfer.
	hooked := held(guardtest.MintOptions{TransferHook: guardtest.RelayProgramID}).Transfer(wallet, s.friend, 1)
	data := must(hooked.Data())
	fails("a hook's accounts are missing", solana.NewInstruction(hooked.ProgramID(), hooked.Accounts()[:4], data))
	withHook := append(slices.Clone(hooked.Accounts()[:4]), solana.Meta(guardtest.RelayProgramID))
	fails("a hook refuses", solana.NewInstruction(hooked.ProgramID(), withHook, data))
}

// The simulation is clean, and the chain changes before the transaction lands.
func TestAFailureOnTheChainNamesItsCause(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	failsAfter := func(r signguard.Request, change func()) string {
		s.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			if call.Method == "sendTransaction" {
				change()
				call.Params[1] = bytes.Replace(call.Params[1], []byte(`"skipPreflight":false`), []byte(`"skipPreflight":true`), 1)
			}
			return next(call)
		})
		defer s.node.Intercept(nil)
		outcome := s.run(r).Outcomes[0]
		equal(t, "status", outcome.Status, signguard.StatusFailed)
		return outcome.Error
	}
	trigger := guardtest.NewAddress()
	drain := guardtest.RelayIf(trigger, guardtest.Transfer(s.Wallet(), s.friend, sol))
	s.book.Add("a floor", failsAfter(s.request(nil, drain), func() { s.chain.Fund(trigger, sol) }))
	s.book.Add("too little SOL", failsAfter(s.payment(s.friend, 2*sol), func() {
		s.chain.SetAccount(s.Wallet(), guardtest.Account{Lamports: sol})
	}))
	checkWords(t, "failures-on-chain.txt", &s.book)
}

func TestPreviewsWarnOfRecipientsThatAreNoWallets(t *testing.T) {
	t.Parallel()
	vault, _, err := solana.FindProgramAddress([][]byte{[]byte("listed")}, guardtest.RelayProgramID)
	noError(t, err)
	s := newShop(t, func(c *signguard.Config) { c.Policy.Approval.To = []solana.PublicKey{vault} })
	wallet := s.Wallet()
	other := s.chain.NewMint(guardtest.MintOptions{Decimals: 6})
	tokenAccount := s.chain.MintTo(s.usdc, s.friend, 0)
	tokens := signguard.Amounts{s.usdc.Address: usdCent}
	for owner, want := range map[solana.PublicKey]string{
		tokenAccount:             "is a token account",
		other.Address:            "is a token's mint",
		s.usdc.Address:           "is a token's mint",
		guardtest.RelayProgramID: "is a program",
		solana.TokenProgramID:    "is a program",
		solana.StakeProgramID:    "is a program",
		other.Account(s.friend):  "has no private key",
		vault:                    "",
		s.friend:                 "",
	} {
		check := func(how, preview string, want string) {
			t.Helper()
			if strings.Contains(preview, "Warning: "+owner.String()+" "+want) != (want != "") {
				t.Errorf("%s, to %s: want the warning %q in:\n%s", how, owner, want, preview)
			}
		}
		check("with a new account", s.propose(s.tokenPayment(owner, usdCent)).Preview.String(), want)

		s.chain.MintTo(s.usdc, owner, 0) // from here on, the transaction doesn't name the owner
		transfer := s.usdc.Transfer(wallet, owner, usdCent)
		check("to an open account", s.propose(s.request(tokens, transfer)).Preview.String(), want)
		check("when Sign asks", s.formOfSign(s.request(tokens, transfer)), want)
		if want != "has no private key" { // a pool's address has none either
			check("inside a program", s.propose(s.request(tokens, guardtest.Relay(transfer))).Preview.String(), want)
		}
	}
	s.book.Add("tokens to a token account", s.propose(s.tokenPayment(tokenAccount, usdCent)).String())
	s.book.Add("tokens to an address off the curve", s.propose(s.tokenPayment(other.Account(s.friend), usdCent)).String())
	s.book.Add("SOL to a token account", s.propose(s.payment(tokenAccount, sol)).String())
	s.book.Add("SOL to a mint", s.propose(s.payment(other.Address, sol)).String())
	checkWords(t, "recipients.txt", &s.book)
}

// formOfSign returns what Sign shows its approver, who says no.
func (s *shop) formOfSign(r signguard.Request) (form string) {
	config := s.config
	config.Approver = signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		form = p.String()
		return false, nil
	})
	_, err := must(signguard.New(s.t.Context(), config)).Sign(s.t.Context(), r.Transactions[0], r.Intent)
	refused(s.t, err, signguard.CodeApprovalDenied)
	return form
}
