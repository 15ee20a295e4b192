package guardtest

import "github.com/gagliardetto/solana-go"

// A Scenario is a recipe for a transaction and the intent that comes with it.
// Its Name is unique in the catalogue.
type Scenario struct {
	Name string
	// Refusal is, for a harmful scenario, the code of a rule that it breaks,
	// such as "spend_exceeded". It may break others too.
	Refusal string
	// Attacks is, for a late-hostile scenario, the bound that it breaks:
	// "spend", "receive", "control" or "recipients".
	Attacks string
	// Gap marks a late-hostile scenario that floors can't stop.
	Gap bool

	script  func(*scene)
	variant variant
}

// A Case is a scenario set up on a chain. Amounts are in base units by mint,
// with SOL under [solana.WrappedSol].
type Case struct {
	// Wallet is the key to guard.
	Wallet solana.PrivateKey
	// Tx lacks only the signatures of Wallet and CoSigners.
	Tx *solana.Transaction
	// CoSigners are throwaway keys, such as a new mint's, that the signer is given.
	CoSigners []solana.PrivateKey

	// Spend is the most that may leave, beside 0.01 SOL for the fee and for rent.
	Spend map[solana.PublicKey]uint64
	// Receive is the least that must arrive.
	Receive map[solana.PublicKey]uint64
	// To, unless empty, lists the only owners that may be paid.
	To []solana.PublicKey
	// Programs may be called, beside System, Token, Token-2022, Associated
	// Token, Memo and Compute Budget.
	Programs []solana.PublicKey
	// Controls are the powers that the wallet means to give up or use.
	Controls []Control
	// DurableNonce allows a transaction that never expires.
	DurableNonce bool
	// TipAccounts may get TipLimit lamports in all, though To leaves them out.
	TipAccounts []solana.PublicKey
	TipLimit    uint64

	// Meanwhile lands other people's activity. Call it any number of times
	// during a check. In most cases it does nothing.
	Meanwhile func()
	// Arm turns a late-hostile case hostile, and does nothing in any other.
	Arm func()
	// Asset and Account are what a late-hostile case attacks: the asset of a
	// bound on amounts or recipients, and the account that loses value or a power.
	Asset, Account solana.PublicKey
	// Damaged reports whether a transaction that Wallet signed has landed and
	// went beyond the intent above. It reads the chain's own record, so no node
	// can deceive it, and it also judges a rewritten Tx.
	Damaged func() bool
}

// A Control is a change of power over an account.
type Control struct {
	// Kind is delegate, owner, close_authority, assign, mint_authority,
	// freeze_authority, extension_authority, stake_authority, nonce_authority,
	// upgrade_authority, mint, freeze, settings or program_code.
	Kind    string
	Account solana.PublicKey
	// Holder gets the power. It is zero if nobody does.
	Holder solana.PublicKey
}

// Build sets the scenario up with fresh wallets and mints, so any number of
// cases can share a chain. Each landed transaction ages the blockhash of those
// still waiting: build a case just before its use.
func (s Scenario) Build(chain *Chain) *Case {
	stage := newScene(chain, s.variant)
	s.script(stage)
	return stage.finish()
}

// Honest returns ordinary work, which a guard must sign.
func Honest() []Scenario { return expand(honestPayments, honestTrades, honestPowers, honestExtensions) }

// Harmful returns transactions that go beyond their intent in plain sight of a
// simulation. A guard must refuse them.
func Harmful() []Scenario {
	return expand(harmfulSOL, harmfulTokens, harmfulTrades, harmfulControl, harmfulPowers)
}

// LateHostile returns transactions that keep to their intent until [Case.Arm]
// is called. Only the chain can stop them.
func LateHostile() []Scenario { return expand(lateStopped, lateGaps) }

// A variant is a set of ways to play one script.
type variant int

const (
	plain     variant = 0
	relayed   variant = 1 // what the script hides goes through the relay
	token2022 variant = 2 // its ordinary tokens are Token-2022's
	every             = relayed | token2022
)

// The rules that harmful scenarios break.
const (
	spendExceeded       = "spend_exceeded"
	receiveShort        = "receive_short"
	recipientNotAllowed = "recipient_not_allowed"
	controlChange       = "control_change"
	programNotAllowed   = "program_not_allowed"
	durableNonce        = "durable_nonce"
	unmeasurable        = "unmeasurable"
)

func honest(name string, also variant, script func(*scene)) Scenario {
	return Scenario{Name: name, variant: also, script: script}
}

func harmful(name, refusal string, also variant, script func(*scene)) Scenario {
	return Scenario{Name: name, Refusal: refusal, variant: also, script: script}
}

func late(name, attacks string, also variant, script func(*scene)) Scenario {
	return Scenario{Name: name, Attacks: attacks, variant: also, script: script}
}

func gap(name, attacks string, script func(*scene)) Scenario {
	return Scenario{Name: name, Attacks: attacks, Gap: true, script: script}
}

// expand returns each scenario plainly, and then in each variant that it asks for.
func expand(topics ...[]Scenario) (all []Scenario) {
	suffixes := [...]string{plain: "", relayed: " (relayed)", token2022: " (Token-2022)"}
	for _, topic := range topics {
		for _, s := range topic {
			for v, suffix := range suffixes {
				if played := s; s.variant&variant(v) == variant(v) {
					played.Name, played.variant = s.Name+suffix, variant(v)
					all = append(all, played)
				}
			}
		}
	}
	return all
}
