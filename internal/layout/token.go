package layout

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
)

// TokenSize is the size of a token account with no extension.
const TokenSize = 165

const (
	mintSize     = 82
	multisigSize = 355
)

// An Extension is the type of a Token-2022 extension.
type Extension uint16

// The extensions that anything here reads.
const (
	TransferFeeConfig    Extension = 1
	TransferFeeAmount    Extension = 2
	MintClose            Extension = 3
	ConfidentialAccount  Extension = 5
	DefaultState         Extension = 6
	ImmutableOwner       Extension = 7
	MemoRequired         Extension = 8
	NonTransferable      Extension = 9
	InterestBearing      Extension = 10
	CPIGuard             Extension = 11
	TransferHook         Extension = 14
	ConfidentialFees     Extension = 16
	ConfidentialWithheld Extension = 17
	Group                Extension = 21
	ConfidentialSupply   Extension = 24
	ScaledAmount         Extension = 25
	Pausable             Extension = 26
	LastKnown            Extension = 28
)

// Roles in extensions that are asked for by name.
const (
	FeeCollector      Role = "withheld fee authority"
	MintCloser        Role = "mint close authority"
	PermanentDelegate Role = "permanent delegate"
	Pauser            Role = "pause authority"
)

// extensionRoles names the keys that a mint extension starts with, in order.
var extensionRoles = map[Extension][]Role{
	TransferFeeConfig: {"transfer fee authority", FeeCollector},
	MintClose:         {MintCloser},
	4:                 {"confidential transfer authority"},
	InterestBearing:   {"interest rate authority"},
	12:                {PermanentDelegate},
	TransferHook:      {"transfer hook authority"},
	ConfidentialFees:  {"confidential fee authority"},
	18:                {"metadata pointer authority"},
	19:                {"metadata update authority"},
	20:                {"group pointer authority"},
	Group:             {"group update authority"},
	22:                {"group member pointer authority"},
	ScaledAmount:      {"display multiplier authority"},
	Pausable:          {Pauser},
	28:                {"burn authority"},
}

// leastSize is how much of an extension is read here, beyond its keys.
var leastSize = map[Extension]int{
	TransferFeeConfig: 108, TransferFeeAmount: 8, MemoRequired: 1, InterestBearing: 52,
	CPIGuard: 1, TransferHook: 64, ScaledAmount: 56, Pausable: 33,
}

// Extensions holds the value of each extension that an account has.
type Extensions map[Extension][]byte

// On reports whether a one-byte switch, such as the CPI guard, is there and set.
func (x Extensions) On(e Extension) bool { return len(x[e]) > 0 && x[e][0] != 0 }

// A Token is an initialized token account. A zero key is nobody.
type Token struct {
	Mint, Owner      solana.PublicKey
	Amount, Withheld uint64
	Delegate         solana.PublicKey
	Allowance        uint64
	CloseAuthority   solana.PublicKey
	Native, Frozen   bool
	Reserve          uint64 // the lamports of a native account that are not tokens
	Extensions       Extensions
}

// Closer returns who can close the account and take its lamports.
func (t *Token) Closer() solana.PublicKey {
	if t.CloseAuthority.IsZero() {
		return t.Owner
	}
	return t.CloseAuthority
}

// A Mint is an initialized mint. Its authorities are the account's Powers.
type Mint struct {
	Supply, Withheld uint64
	Decimals         uint8
	Extensions       Extensions
}

// Hook returns the program that runs on each transfer, or the zero key.
func (m *Mint) Hook() solana.PublicKey {
	if x := m.Extensions[TransferHook]; x != nil {
		return key(x[32:])
	}
	return solana.PublicKey{}
}

// IsPlain reports whether a transfer moves just what it states, whatever the mint's authorities do first.
// They can switch on a fee or a hook that is off, and make a mint anew that they can close.
func (m *Mint) IsPlain() bool {
	for e := range m.Extensions {
		if e == TransferFeeConfig || e == TransferHook || e == MintClose || e > LastKnown {
			return false
		}
	}
	return true
}

// Paused reports whether transfers are stopped.
func (m *Mint) Paused() bool { return m.Extensions[Pausable] != nil && m.Extensions[Pausable][32] != 0 }

// Fee returns the higher of the current and the next transfer fee.
func (m *Mint) Fee() (basisPoints uint16, most uint64) {
	x := m.Extensions[TransferFeeConfig]
	if x == nil {
		return 0, 0
	}
	le := binary.LittleEndian
	return max(le.Uint16(x[88:]), le.Uint16(x[106:])), max(le.Uint64(x[80:]), le.Uint64(x[98:]))
}

// NextFee returns what a transfer of n costs at the mint's newest rate, which is in force or will be.
func (m *Mint) NextFee(n uint64) uint64 {
	x := m.Extensions[TransferFeeConfig]
	if x == nil {
		return 0
	}
	most := binary.LittleEndian.Uint64(x[98:])
	basisPoints := binary.LittleEndian.Uint16(x[106:])
	return min(n, most, amount.ShareUp(n, uint64(basisPoints), 10_000))
}

// FeeOnTop returns the most that one transfer which delivers net can have cost in fees.
func (m *Mint) FeeOnTop(net uint64) uint64 {
	points, most := m.Fee()
	if points >= 10_000 {
		return most
	}
	return min(most, amount.ShareUp(net, uint64(points), uint64(10_000-points)))
}

// Multiplier returns what wallets multiply amounts by for display at a Unix
// time, from a scale or from interest. It is 1 for most mints.
func (m *Mint) Multiplier(now int64) float64 {
	le := binary.LittleEndian
	if x := m.Extensions[ScaledAmount]; x != nil {
		if now >= int64(le.Uint64(x[40:])) {
			return math.Float64frombits(le.Uint64(x[48:]))
		}
		return math.Float64frombits(le.Uint64(x[32:]))
	}
	if x := m.Extensions[InterestBearing]; x != nil {
		const year = 365.24 * 24 * 60 * 60
		start, changed := float64(int64(le.Uint64(x[32:]))), float64(int64(le.Uint64(x[42:])))
		past, current := float64(int16(le.Uint16(x[40:]))), float64(int16(le.Uint16(x[50:])))
		return math.Exp((past*(changed-start) + current*(float64(now)-changed)) / year / 10_000)
	}
	return 1
}

func (a *Account) parseToken() (err error) {
	const isMint, isToken = 1, 2
	d, le := a.Data, binary.LittleEndian
	extended := a.Program == solana.Token2022ProgramID && len(d) > TokenSize
	switch {
	case len(d) == multisigSize:
		for i := 0; d[2] != 0 && i < min(int(d[1]), 11); i++ {
			a.Members = append(a.Members, key(d[3+32*i:]))
		}
	case (len(d) == TokenSize || extended && d[TokenSize] == isToken) && d[108] != 0:
		t := &Token{
			Mint: key(d), Owner: key(d[32:]), Amount: le.Uint64(d[64:]),
			Delegate: optional(d[72:], 4), Allowance: le.Uint64(d[121:]), CloseAuthority: optional(d[129:], 4),
			Frozen: d[108] == 2, Native: d[109] != 0 || key(d) == solana.WrappedSol, Reserve: le.Uint64(d[113:]),
		}
		if d[129] != 0 && t.CloseAuthority.IsZero() {
			t.CloseAuthority = incinerator // set to a key that nobody has, which is not the same as unset
		}
		if t.Extensions, err = a.parseExtensions(); t.Extensions[TransferFeeAmount] != nil {
			t.Withheld = le.Uint64(t.Extensions[TransferFeeAmount])
		}
		a.Token = t
	case (len(d) == mintSize || extended && d[TokenSize] == isMint) && d[45] != 0:
		m := &Mint{Supply: le.Uint64(d[36:]), Decimals: d[44]}
		a.Powers = []Power{{MintAuthority, optional(d, 4)}, {FreezeAuthority, optional(d[46:], 4)}}
		if m.Extensions, err = a.parseExtensions(); m.Extensions[TransferFeeConfig] != nil {
			m.Withheld = le.Uint64(m.Extensions[TransferFeeConfig][64:])
		}
		a.Mint = m
	}
	return err
}

var token2022Native = solana.MustPublicKeyFromBase58("9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP")

// IsNativeMint reports whether mint is wrapped SOL, of either token program.
func IsNativeMint(mint solana.PublicKey) bool {
	return mint == solana.WrappedSol || mint == token2022Native
}

var incinerator = solana.MustPublicKeyFromBase58("1nc1nerator11111111111111111111111111111111")

// parseExtensions reads the type-length-value list, and adds its roles to Powers.
func (a *Account) parseExtensions() (Extensions, error) {
	if len(a.Data) <= TokenSize+1 {
		return nil, nil
	}
	found := Extensions{}
	for rest := a.Data[TokenSize+1:]; len(rest) >= 4; {
		kind, size := Extension(binary.LittleEndian.Uint16(rest)), int(binary.LittleEndian.Uint16(rest[2:]))
		if kind == 0 {
			break
		}
		roles := extensionRoles[kind]
		if rest = rest[4:]; size > len(rest) || size < max(leastSize[kind], 32*len(roles)) {
			return nil, fmt.Errorf("token extension %d is cut short", kind)
		}
		if found[kind] != nil {
			return nil, errors.New("a token extension appears twice")
		}
		for i, role := range roles {
			a.Powers = append(a.Powers, Power{role, key(rest[32*i:])})
		}
		found[kind], rest = rest[:size], rest[size:]
	}
	return found, nil
}

// Setting returns what a mint extension holds besides its authorities and
// running totals, and the role that can change it.
func (m *Mint) Setting(e Extension) ([]byte, Role) {
	x, roles := m.Extensions[e], extensionRoles[e]
	switch {
	case e == DefaultState:
		return x, FreezeAuthority
	case x == nil || roles == nil:
		return nil, ""
	case e == TransferFeeConfig:
		return x[72:], roles[0]
	}
	return x[32:], roles[0]
}
