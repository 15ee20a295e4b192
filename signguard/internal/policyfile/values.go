package policyfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/textfile"
	"github.com/signsafe/signsafe/internal/typo"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate/profile"
)

// A decoder turns a document into a policy. It goes on past a problem, and reports one for each value.
type decoder struct {
	units    tokens.Units
	declared map[solana.PublicKey]*node // in [decimals]
	unknown  map[solana.PublicKey]*node // the first amount of each mint whose decimals are missing
	profiles []*profile.Profile
	topKeys  []string
	problems []problem
	faulty   map[*node]bool // a value with a problem, and all that holds it
}

func (d *decoder) fail(n *node, format string, args ...any) {
	d.problems = append(d.problems, problem{n.line, strings.TrimPrefix(n.path()+": ", ": ") + fmt.Sprintf(format, args...)})
	for ; n != nil; n = n.parent {
		d.faulty[n] = true
	}
}

// check reports err, unless n has a problem already that would explain it.
func (d *decoder) check(n *node, err error) {
	if err != nil && !d.faulty[n] {
		d.fail(n, "%s", strings.NewReplacer("policy: ", "", "\n", "; ").Replace(err.Error()))
	}
}

// fields maps a table's keys to their readers.
type fields map[string]func(*node)

// into returns a reader that stores what read returns.
func into[T any](field *T, read func(*node) T) func(*node) {
	return func(n *node) { *field = read(n) }
}

// listOf reads a list, and takes a lone value for a list of one.
func listOf[T any](read func(*node) T) func(*node) []T {
	return func(n *node) (list []T) {
		if n.kind != unstable.Array {
			return []T{read(n)}
		}
		for _, item := range n.items {
			list = append(list, read(item))
		}
		return list
	}
}

// narrowing is listOf for a list that allows everything when it is absent.
func narrowing[T any](d *decoder, read func(*node) T) func(*node) []T {
	return func(n *node) []T {
		list := listOf(read)(n)
		if len(list) == 0 {
			d.fail(n, "an empty list would allow everything; list what is allowed, or remove the key")
		}
		return list
	}
}

// oneOf reads one of the keys of choices.
func oneOf[T any](d *decoder, choices map[string]T) func(*node) T {
	return func(n *node) T {
		word := strings.ToLower(d.text(n))
		choice, ok := choices[word]
		if !ok {
			names := slices.Sorted(maps.Keys(choices))
			d.check(n, fmt.Errorf("it must be one of %s%s", strings.Join(names, ", "), typo.Hint(word, names)))
		}
		return choice
	}
}

// named makes choices of values that are spelled as themselves.
func named[T ~string](values ...T) map[string]T {
	choices := map[string]T{}
	for _, v := range values {
		choices[string(v)] = v
	}
	return choices
}

func (d *decoder) entries(n *node, example string) []*node {
	if n.kind != unstable.Table {
		d.fail(n, "it must be a table, such as { %s }", example)
		return nil
	}
	return n.items
}

func (d *decoder) table(n *node, known fields, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	for _, item := range d.entries(n, names[0]+" = …") {
		if read := known[item.key]; read != nil {
			read(item)
		} else if !d.misplaced(item) {
			hint := cmp.Or(typo.Hint(item.key, names), "; the keys here are "+strings.Join(names, ", "))
			d.fail(item, "unknown key%s", hint)
		}
	}
	for _, key := range required {
		if n.byKey[key] == nil {
			d.check(n, fmt.Errorf("%s is missing; add it", key))
		}
	}
}

// misplaced reports a top-level key that was written below a table's header. Under an identity or in an entry of a
// list it may have been meant for that one alone, and moving it would give everyone what it allows.
func (d *decoder) misplaced(n *node) bool {
	if !slices.Contains(d.topKeys, n.key) {
		return false
	}
	scope, narrow := scopeOf(n)
	if narrow {
		d.fail(n, "%s can't have its own %s; the only one is the whole wallet's, which is set before any [table] "+
			"and applies to everyone. %s", scope.name, n.key, scope.instead)
	} else {
		d.fail(n, "this setting is for the whole wallet, but here it is read as a part of [%s]; "+
			"move it above the first [table]", n.parent.path())
	}
	return true
}

// A scope is a table that describes one of several things.
type scope struct{ name, instead string }

var scopes = map[string]scope{
	"identities": {"an identity", "To limit this identity, use its own max_spend, assets, recipients and budgets"},
	"tools":      {"a tool", "To limit this tool, use its own max_spend, unattended, to, programs and budgets"},
	"origins":    {"an origin", "To limit this origin, use its own max_spend, recipients and budgets"},
	"budgets":    {"a budget", "A budget takes only window, and either asset and max, or signatures"},
	"programs":   {"a program", "A program takes only id and instructions"},
	"controls":   {"an entry of controls", "An entry takes only kind, an account, a holder and a limit"},
}

// scopeOf returns the innermost scope that holds n.
func scopeOf(n *node) (scope, bool) {
	for at := n.parent; at.parent != nil; at = at.parent {
		s, found := scopes[at.key]
		isName := at.depth == 2 && slices.Contains([]string{"identities", "tools", "origins"}, at.parent.key)
		if found && !isName {
			return s, true
		}
	}
	return scope{}, false
}

func (d *decoder) text(n *node) string {
	text := strings.TrimSpace(n.text)
	switch {
	case n.kind != unstable.String:
		d.fail(n, "it must be text in quotes")
	case text == "":
		d.fail(n, "it is empty; give it a value, or remove it")
	case textfile.Damaged(text):
		d.fail(n, "it is not UTF-8; save the file as UTF-8")
	}
	return text
}

func (d *decoder) flag(n *node) bool {
	if n.kind != unstable.Bool {
		d.fail(n, "it must be true or false, without quotes")
	}
	return n.text == "true"
}

// digits returns a number as it was written, with or without quotes.
func (d *decoder) digits(n *node) string {
	switch n.kind {
	case unstable.Integer, unstable.Float:
		return strings.TrimPrefix(strings.ReplaceAll(n.text, "_", ""), "+")
	case unstable.String:
	default:
		d.fail(n, "it must be a number")
	}
	return strings.TrimSpace(n.text)
}

func (d *decoder) count(least, most uint64) func(*node) uint64 {
	return func(n *node) uint64 {
		count, err := strconv.ParseUint(d.digits(n), 10, 64)
		if err != nil || count < least || count > most {
			d.check(n, fmt.Errorf("it must be a whole number from %d to %d", least, most))
			return least
		}
		return count
	}
}

func (d *decoder) period(n *node) time.Duration {
	period, err := tokens.ParsePeriod(n.text)
	d.check(n, err)
	return period
}

func (d *decoder) address(n *node) solana.PublicKey {
	key, err := tokens.ParseAddress(d.text(n))
	d.check(n, err)
	return key
}

func (d *decoder) asset(n *node) solana.PublicKey {
	asset, err := tokens.ParseAsset(d.units.Cluster, d.text(n))
	d.check(n, err)
	return asset
}

// amount reads whole tokens. It is 0 while the asset's decimals are unknown.
func (d *decoder) amount(n *node, asset solana.PublicKey) uint64 {
	text := d.digits(n)
	decimals, known := d.units.Decimals(asset)
	if !known {
		if d.check(n, tokens.CheckAmount(text)); !asset.IsZero() && d.unknown[asset] == nil {
			d.unknown[asset] = n
		}
		return 0
	}
	units, err := amount.Parse(text, decimals)
	d.check(n, err)
	return units
}

func (d *decoder) lamports(n *node) uint64 { return d.amount(n, signguard.SOL) }

// eachAsset walks a table whose keys are assets.
func (d *decoder) eachAsset(n *node, example string, read func(solana.PublicKey, *node)) {
	lines := map[solana.PublicKey]int{}
	for _, item := range d.entries(n, example) {
		switch asset, err := d.parseAssetOrDollars(item.key); {
		case d.misplaced(item):
		case err != nil:
			d.check(item, err)
		case lines[asset] > 0:
			d.fail(item, "line %d names the same asset; keep one of them", lines[asset])
		default:
			lines[asset] = item.line
			read(asset, item)
		}
	}
}

func (d *decoder) amounts(n *node) signguard.Amounts {
	amounts := signguard.Amounts{}
	d.eachAsset(n, `SOL = "0.5"`, func(asset solana.PublicKey, item *node) { amounts[asset] = d.amount(item, asset) })
	return amounts
}
