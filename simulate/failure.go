package simulate

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/cause"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/safetext"
)

// A Failure is the error for a transaction that fails on the chain. Its text is safe to print.
type Failure struct {
	// Cause is the node's error, such as "BlockhashNotFound".
	Cause string
	// Logs are the last lines that the programs wrote.
	Logs []string
	// Reason says why in plain words, such as "the wallet has 1 SOL left after the fee, and this needs 5 SOL".
	Reason string

	priced *Effects // it has only the prices
}

// Prices returns those of [Request.Feeds] that are sound and of well-known assets. They are read whatever the result.
func (f *Failure) Prices() map[solana.PublicKey]Price {
	if f.priced == nil {
		return nil
	}
	return f.priced.Prices
}

func (f *Failure) Error() string {
	return "the transaction fails in simulation: " + cmp.Or(f.Reason, f.Cause)
}

// failure escapes and cuts the node's text, since any program can write to the log.
func (s *Simulator) failure(v *observe.Observation, frame observe.Frame, p *pin) *Failure {
	sim := v.Sim
	f := &Failure{Cause: safetext.Escape(strings.Trim(string(sim.Err), `"`), 120)}
	var logs []string
	_ = json.Unmarshal(sim.Logs, &logs) // the cause is enough without them
	for _, line := range logs[max(0, len(logs)-3):] {
		f.Logs = append(f.Logs, safetext.Escape(line, 120))
	}
	f.Reason = cause.Failure{
		Err: sim.Err, Logs: sim.Logs, Tx: v.Tx, Simulated: v,
		IsFloor: func(index int) bool { return frame.Holds(index, len(v.Tx.Message.Instructions)) },
		Cluster: string(s.cluster), LeastBalance: p.rentPerByte * accountOverhead,
	}.Reason()
	return f
}
