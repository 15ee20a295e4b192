package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// maxSeries is how many colours there are. The identities that spent least share the last.
const maxSeries = 5

// A chart is what each identity spent over time, as stacked columns. Its lengths are percentages of the plot.
type chart struct {
	Periods, Assets []choice
	Series          []series
	Columns         []column
	// Top and Middle label the scale.
	Total, Top, Middle string
	From               time.Time
	// Unpriced counts the payments that a chart in dollars leaves out.
	Unpriced int
}

type series struct{ Name, Total string }

type column struct {
	From   time.Time
	Blocks []block
}

type block struct {
	Series              int
	X, Y, Width, Height string
	Label               string
}

var chartPeriods = map[string]struct {
	step    time.Duration
	columns int
}{"hour": {2 * time.Minute, 30}, "day": {time.Hour, 24}, "week": {6 * time.Hour, 28}, "month": {24 * time.Hour, 30}}

func (v *visit) chart(units tokens.Units) chart {
	c := chart{Periods: []choice{
		{Value: "day", Label: "24 hours"}, {Value: "hour", Label: "1 hour"},
		{Value: "week", Label: "7 days"}, {Value: "month", Label: "30 days"},
	}}
	period := chartPeriods[v.choose("period", c.Periods).Value]
	c.From = time.Now().Truncate(period.step).Add(-time.Duration(period.columns-1) * period.step)
	inPeriod := history.Filter{Since: c.From}
	asset := v.chooseAsset(&c, inPeriod, units)
	spent := map[string][]uint64{} // by identity and column
	v.history.Each(inPeriod, func(e history.Entry) bool {
		n := e.SpentOf(asset)
		if n == 0 {
			if asset == signguard.USD && len(e.Spent) > 0 {
				c.Unpriced++
			}
			return true
		}
		if spent[e.Identity] == nil {
			spent[e.Identity] = make([]uint64, period.columns)
		}
		at := min(int(e.Time.Sub(c.From)/period.step), period.columns-1)
		spent[e.Identity][at] = amount.Add(spent[e.Identity][at], n)
		return true
	})
	for i := range period.columns {
		c.Columns = append(c.Columns, column{From: c.From.Add(time.Duration(i) * period.step)})
	}
	c.draw(spent, func(n uint64) string { return spellBudget(units, signguard.Budget{Asset: asset}, n) })
	return c
}

// chooseAsset offers the assets that were spent most often, with dollars first if anything had a price.
func (v *visit) chooseAsset(c *chart, inPeriod history.Filter, units tokens.Units) solana.PublicKey {
	const maxOffered = 12
	uses := signguard.Amounts{signguard.SOL: 0}
	v.history.Each(inPeriod, func(e history.Entry) bool {
		for _, charge := range e.Spent {
			uses[charge.Asset]++
		}
		return true
	})
	if uses[signguard.USD] > 0 {
		uses[signguard.USD] = math.MaxUint64
	}
	offered := assets.Sorted(uses)
	slices.SortStableFunc(offered, func(a, b solana.PublicKey) int { return cmp.Compare(uses[b], uses[a]) })
	for _, asset := range offered[:min(len(offered), maxOffered)] {
		c.Assets = append(c.Assets, choice{Value: asset.String(), Label: units.Name(asset)})
	}
	return solana.MustPublicKeyFromBase58(v.choose("asset", c.Assets).Value)
}

func sum(list []uint64) (total uint64) {
	for _, n := range list {
		total = amount.Add(total, n)
	}
	return total
}

// draw stacks the identities in the order of their totals.
func (c *chart) draw(spent map[string][]uint64, spell func(uint64) string) {
	identities := slices.Sorted(maps.Keys(spent))
	slices.SortStableFunc(identities, func(a, b string) int { return cmp.Compare(sum(spent[b]), sum(spent[a])) })
	var stacks [][]uint64
	heights := make([]uint64, len(c.Columns))
	for i, identity := range identities {
		if i < maxSeries {
			stacks = append(stacks, make([]uint64, len(c.Columns)))
			c.Series = append(c.Series, series{Name: requester(identity)})
		} else {
			c.Series[maxSeries-1].Name = "Others"
		}
		stack := stacks[len(stacks)-1]
		for at, n := range spent[identity] {
			stack[at] = amount.Add(stack[at], n)
			heights[at] = amount.Add(heights[at], n)
		}
	}
	top := roundUp(slices.Max(heights))
	c.Total, c.Top, c.Middle = spell(sum(heights)), spell(top), spell(top/2)
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }
	slot := 1 / float64(len(c.Columns))
	reached := make([]float64, len(c.Columns))
	for i, stack := range stacks {
		c.Series[i].Total = spell(sum(stack))
		for at, n := range stack {
			if n == 0 {
				continue
			}
			height := float64(n) / float64(top)
			reached[at] += height
			c.Columns[at].Blocks = append(c.Columns[at].Blocks, block{
				Series: i, Label: c.Series[i].Name + ": " + spell(n), Width: percent(0.72 * slot), Height: percent(height),
				X: percent((float64(at) + 0.14) * slot), Y: percent(1 - reached[at]),
			})
		}
	}
}

// roundUp returns a round number that is at least n, and whose half is round too.
func roundUp(n uint64) uint64 {
	for power := uint64(1); power < math.MaxUint64/100; power *= 10 {
		for _, digit := range []uint64{2, 4, 6, 8, 10} {
			if digit*power >= n {
				return digit * power
			}
		}
	}
	return n
}
