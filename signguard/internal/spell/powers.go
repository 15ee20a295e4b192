package spell

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// controls words each kind of control effect, as what the transaction would do.
var controls = map[simulate.ControlKind]string{
	simulate.ControlDelegate:           "let {holder} spend {amount} from account {account}",
	simulate.ControlOwner:              "make {holder} the owner of token account {account}",
	simulate.ControlCloseAuthority:     "let {holder} close token account {account}",
	simulate.ControlAssign:             "hand the wallet {account} to a program ({holder}), or store data in it",
	simulate.ControlMintAuthority:      "make {holder} the {detail} of {account}",
	simulate.ControlFreezeAuthority:    "make {holder} the {detail} of {account}",
	simulate.ControlExtensionAuthority: "make {holder} the {detail} of {account}",
	simulate.ControlStakeAuthority:     "make {holder} the {detail} of stake {account}",
	simulate.ControlNonceAuthority:     "make {holder} the {detail} of {account}",
	simulate.ControlUpgradeAuthority:   "make {holder} the {detail} of {account}",
	simulate.ControlMint:               "mint {amount}",
	simulate.ControlFreeze:             "have token account {account} {detail}",
	simulate.ControlSettings:           "change a setting of {account} ({detail})",
	simulate.ControlProgramCode:        "write or remove the program code in {account}",
	simulate.ControlRole:               "give {holder} a power over {account} ({detail})",
	simulate.ControlLock:               "lock {account}",
}

// IsControl reports whether kind is one that [Control] has words for.
func IsControl(kind simulate.ControlKind) bool { return controls[kind] != "" }

// Control says who gets which power. It starts with a verb, so it can follow "this would".
func Control(e *simulate.Effects, c simulate.Control) string {
	holder := c.Holder.String()
	if c.Holder.IsZero() && c.Kind != simulate.ControlAssign {
		holder = "nobody"
	}
	if c.Kind == simulate.ControlStakeAuthority && c.Detail == "lockup" {
		return "change when stake " + c.Account.String() + " can be withdrawn"
	}
	if c.Kind == simulate.ControlRole && c.Holder.IsZero() {
		return "end a power over " + c.Account.String() + " (" + safetext.Escape(c.Detail, 64) + ")"
	}
	most := Amount(e, c.Asset, c.Amount)
	if c.Amount == math.MaxUint64 {
		most = "any amount of " + Asset(e.Cluster, c.Asset)
	}
	return strings.NewReplacer(
		"{holder}", holder,
		"{account}", c.Account.String(),
		"{amount}", most,
		"{detail}", safetext.Escape(c.Detail, 64),
	).Replace(cmp.Or(controls[c.Kind], "change who has power over {account}"))
}

// A Power is something that another party can do to the holders of a token. Name is its name in a policy.
type Power struct {
	Name   string
	Holder solana.PublicKey
	Text   string
}

// Powers lists the powers over a token that parties other than the wallet hold.
func Powers(e *simulate.Effects, asset solana.PublicKey) (list []Power) {
	add := func(name string, holder solana.PublicKey, harm string) {
		if !holder.IsZero() && holder != e.Wallet {
			list = append(list, Power{name, holder, fmt.Sprintf("%s %s %s", Asset(e.Cluster, asset), harm, holder)})
		}
	}
	mint := e.Mints[asset]
	add("permanent_delegate", mint.PermanentDelegate, "can be taken back at any time by its permanent delegate")
	add("freeze", mint.FreezeAuthority, "can be frozen by")
	add("hook", mint.Hook, "can have its transfers blocked by its hook program")
	add("pause", mint.PauseAuthority, "can be paused by")
	return list
}
