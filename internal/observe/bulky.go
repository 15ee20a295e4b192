package observe

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// A simulation returns all of an account's data or none. A third-party
// program's large accounts are left out, unless they name the wallet in the part that is read.
const (
	// BulkySize is the most data that is asked for of such an account.
	BulkySize = 2 << 10
	redoSize  = 256 << 10 // past this, a second simulation is quicker than the first one's reply
)

// watch chooses the accounts that the simulation is to return: by what was
// read, or else by what is remembered.
func (o *Observer) watch(v *Observation) []solana.PublicKey {
	v.watched = nil
	v.omitted = nil
	keys := make([]solana.PublicKey, 0, v.Count)
	for i, key := range v.Keys {
		if !v.Writable(i) {
			continue
		}
		_, bulky := o.bulky.Get(key)
		if v.Before != nil {
			bulky = o.learn(v, i)
		}
		if bulky {
			v.omitted = append(v.omitted, i)
		} else {
			v.watched = append(v.watched, i)
			keys = append(keys, key)
		}
	}
	return keys
}

// learn reports whether the i-th account is bulky, and remembers that.
func (o *Observer) learn(v *Observation, i int) bool {
	a := &v.Before[i]
	isLarge := a.Space > BulkySize && !layout.IsTokenProgram(a.Program) && a.Powers == nil
	bulky := isLarge && !v.Ours(v.Keys[i]) && !v.NamesUs(a)
	if bulky {
		o.bulky.Put(v.Keys[i], struct{}{})
	} else {
		o.bulky.Delete(v.Keys[i])
	}
	return bulky
}

// readBeside reads and simulates at once. If the read shows that the
// simulation asked for the wrong accounts, it simulates again.
func (o *Observer) readBeside(ctx context.Context, v *Observation) error {
	first, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := o.watch(v)
	done := make(chan error, 1)
	go func() { done <- o.simulate(first, v, v.MinSlot, watch) }()
	var err error
	v.Before, v.slots, err = o.read(ctx, v, v.MinSlot)
	if err == nil && o.choseWell(v) {
		return <-done
	}
	cancel()
	<-done // it may still set v.Sim
	if err != nil {
		return err
	}
	return o.simulate(ctx, v, v.MinSlot, o.watch(v))
}

// choseWell reports whether the simulation was asked for all that matters, and not for much more.
func (o *Observer) choseWell(v *Observation) bool {
	var surplus uint64
	for _, i := range v.watched {
		if v.Before[i].Space > BulkySize && o.learn(v, i) {
			surplus += v.Before[i].Space
		}
	}
	matters := func(i int) bool { return !o.learn(v, i) }
	return surplus <= redoSize && !slices.ContainsFunc(v.omitted, matters)
}
