package signguard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// controlVerbs words each kind of control effect.
var controlVerbs = map[simulate.ControlKind]string{
	simulate.ControlDelegate:           "{holder} becomes able to spend {amount} from account {account}",
	simulate.ControlOwner:              "{holder} becomes the owner of token account {account}",
	simulate.ControlCloseAuthority:     "{holder} becomes able to close token account {account}",
	simulate.ControlAssign:             "the wallet {account} is given data, or handed to a program ({holder})",
	simulate.ControlMintAuthority:      "the {detail} of {account} passes to {holder}",
	simulate.ControlFreezeAuthority:    "the {detail} of {account} passes to {holder}",
	simulate.ControlExtensionAuthority: "the {detail} of {account} passes to {holder}",
	simulate.ControlStakeAuthority:     "the {detail} of stake {account} passes to {holder}",
	simulate.ControlNonceAuthority:     "the {detail} of {account} passes to {holder}",
	simulate.ControlUpgradeAuthority:   "the {detail} of {account} passes to {holder}",
	simulate.ControlMint:               "{amount} is minted",
	simulate.ControlFreeze:             "token account {account} is {detail}",
	simulate.ControlSettings:           "a setting of {account} changes ({detail})",
	simulate.ControlProgramCode:        "the program code in {account} is written or removed",
}

func describeControl(e *simulate.Effects, c simulate.Control) string {
	holder := c.Holder.String()
	if c.Holder.IsZero() && c.Kind != simulate.ControlAssign {
		holder = "nobody"
	}
	return strings.NewReplacer(
		"{holder}", holder, "{account}", c.Account.String(), "{amount}", spell(e, c.Asset, c.Amount), "{detail}", safetext.Escape(c.Detail, 64),
	).Replace(cmp.Or(controlVerbs[c.Kind], "control of {account} changes"))
}

// powerHarms words what each power lets its holder do to a token.
var powerHarms = map[MintPower]string{
	PowerPermanentDelegate: "can be taken back at any time by its permanent delegate",
	PowerFreeze:            "can be frozen by",
	PowerHook:              "can have its transfers blocked by its hook program",
	PowerPause:             "can be paused by",
}

type heldPower struct {
	power  MintPower
	holder solana.PublicKey
	text   string
}

// othersPowers lists what parties other than the wallet can do to holders of a token.
func othersPowers(e *simulate.Effects, asset solana.PublicKey) (list []heldPower) {
	mint := e.Mints[asset]
	for _, p := range []heldPower{
		{power: PowerPermanentDelegate, holder: mint.PermanentDelegate}, {power: PowerFreeze, holder: mint.FreezeAuthority},
		{power: PowerHook, holder: mint.Hook}, {power: PowerPause, holder: mint.PauseAuthority},
	} {
		if !p.holder.IsZero() && p.holder != e.Wallet {
			p.text = fmt.Sprintf("%s %s %s", assetName(e.Cluster, asset), powerHarms[p.power], p.holder)
			list = append(list, p)
		}
	}
	return list
}
