package cause

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// An instruction is the top-level instruction that failed.
type instruction struct {
	Failure
	index int
	// The error is either one of the runtime's names, or a program's own code.
	errorName string
	code      int64 // negative if there is none
	// running are the programs that were running, outermost first. The last one failed, and said is what it logged.
	running []solana.PublicKey
	said    []string
}

func (f Failure) instruction(index int, problem json.RawMessage) instruction {
	ix := instruction{Failure: f, index: index, code: -1}
	var custom struct{ Custom *uint32 }
	switch {
	case json.Unmarshal(problem, &custom) == nil && custom.Custom != nil:
		ix.code = int64(*custom.Custom)
	case json.Unmarshal(problem, &ix.errorName) != nil:
		ix.errorName = string(problem)
	}
	ix.running, ix.said = readLogs(f.Logs)
	if ix.running == nil && f.Tx != nil && index < len(f.Tx.Message.Instructions) {
		ix.running = []solana.PublicKey{f.Tx.Program(f.Tx.Message.Instructions[index])}
	}
	return ix
}

// runtimeLine matches the lines that only the runtime writes. A program's own start with "Program log:".
var runtimeLine = regexp.MustCompile(`^Program (\w{32,44}) (invoke|success|failed|consumed)`)

// readLogs follows the calls up to the first failure. It returns nothing if the logs were cut short before that.
func readLogs(encoded json.RawMessage) (running []solana.PublicKey, said []string) {
	var lines []string
	_ = json.Unmarshal(encoded, &lines) // logs only add detail
	for _, line := range lines {
		match := runtimeLine.FindStringSubmatch(line)
		switch {
		case match == nil:
			said = append(said, line)
		case match[2] == "invoke":
			program, _ := solana.PublicKeyFromBase58(match[1])
			running = append(running, program)
			said = nil
		case match[2] == "success" && len(running) > 0:
			running = running[:len(running)-1]
			said = nil
		case match[2] == "failed" && strings.Contains(line, "exceeded CUs"):
			return running, []string{outOfCompute}
		case match[2] == "failed":
			return running, said
		}
	}
	return nil, nil
}

const outOfCompute = "it runs out of compute units; build it with a higher compute limit"

func (ix instruction) reason() string {
	switch {
	case ix.IsFloor != nil && ix.IsFloor(ix.index):
		return "the guard's own check of the wallet stopped it, since more would have left, less would have " +
			"arrived, or someone would have gained power over an account"
	case ix.errorName == "ComputationalBudgetExceeded", slices.Contains(ix.said, outOfCompute):
		return outOfCompute
	case len(ix.running) == 0:
		return fmt.Sprintf("its instruction %d fails with %s", ix.index+1, ix.problem())
	}
	program := ix.running[len(ix.running)-1]
	var known string
	switch {
	case program == solana.SystemProgramID, program == solana.SPLAssociatedTokenAccountProgramID:
		known = ix.ofSystem(program)
	case layout.IsTokenProgram(program):
		known = ix.ofToken(program)
	case slices.Contains(ix.running, solana.Token2022ProgramID):
		known = fmt.Sprintf("the token's transfer hook, program %s, blocks the transfer; "+
			"only the token's issuer can change that", program)
	default:
		known = ix.ofThirdParty(program)
	}
	if known != "" {
		return known
	}
	reason := fmt.Sprintf("program %s rejects its instruction %d with %s", program, ix.index+1, ix.problem())
	if len(ix.said) > 0 {
		last := strings.TrimPrefix(ix.said[len(ix.said)-1], "Program log: ")
		reason += ", and its own words, which may be untrue, are " + ix.quote(last)
	}
	return reason
}

func (ix instruction) problem() string {
	if ix.code >= 0 {
		return fmt.Sprintf("error %d", ix.code)
	}
	return "the error " + ix.quote(ix.errorName)
}

// The System program's codes. The Associated Token program passes the second on.
const (
	addressInUse = 0
	tooLittleSOL = 1
)

var shortfall = regexp.MustCompile(`^Transfer: insufficient lamports (\d+), need (\d+)$`)

func (ix instruction) ofSystem(program solana.PublicKey) string {
	if ix.code == addressInUse && program == solana.SystemProgramID {
		return "it opens an account that exists already; an earlier transaction may have done the same, so check first"
	}
	if ix.code != tooLittleSOL {
		return ""
	}
	need := "this needs"
	call, found := ix.call(program)
	if slices.Contains(ix.running, solana.SPLAssociatedTokenAccountProgramID) || found && call.CreatesAccount() {
		need = "opening a new account needs"
	}
	who := "the payer"
	if found && !call.From.IsZero() {
		who = ix.name(call.From)
	}
	for _, line := range ix.said {
		if match := shortfall.FindStringSubmatch(line); match != nil {
			held, _ := strconv.ParseUint(match[1], 10, 64)
			needed, _ := strconv.ParseUint(match[2], 10, 64)
			return fmt.Sprintf("%s has %s left after the fee, and %s %s", who, sol(held), need, sol(needed))
		}
	}
	return fmt.Sprintf("%s has less SOL than %s", who, need)
}

// slippageWords are how exchanges name the error: Jupiter, Meteora, pump.fun and Raydium by the word itself,
// and Orca and Raydium's CLMM by the limit that was passed.
var slippageWords = regexp.MustCompile(
	`(?i)slippage|AmountOutBelowMinimum|AmountInAboveMaximum|TooLittleOutputReceived|TooMuchInputPaid`)

// Jupiter's error may come with no log.
var jupiter = solana.MustPublicKeyFromBase58("JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4")

const jupiterSlippage = 6001

func (ix instruction) ofThirdParty(program solana.PublicKey) string {
	said := strings.Join(ix.said, "\n")
	switch {
	case slippageWords.MatchString(said), program == jupiter && ix.code == jupiterSlippage:
		return "the price has moved past the trade's slippage limit; get a new quote, and keep the limit as it is"
	case strings.Contains(said, "Error Code: AccountNotInitialized"):
		return fmt.Sprintf("program %s needs an account that doesn't exist, "+
			"as when the wallet holds none of a token that it should pay", program)
	}
	return ""
}
