package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/signsafe/signsafe/internal/txinput"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

var checkMessageCommand = command{
	name: "check-message", synopsis: "[--domain HOST --wallet PUBKEY] FILE|-", operand: fileOperand,
	summary: "Judge a file's exact bytes as a message to sign",
	define: func(c *cli, flags *flag.FlagSet) action {
		var f messageFlags
		flags.StringVar(&f.form.Domain, "domain", "", "demand a Sign In With Solana message for this `HOST`")
		flags.StringVar(&f.wallet, "wallet", "", "`PUBKEY` that it must name")
		flags.StringVar(&f.form.Nonce, "nonce", "", "`NONCE` that it must hold")
		flags.StringVar(&f.cluster, "cluster", "", "`NAME` of the cluster that its Chain ID must name (default: any)")
		asJSON := c.defineJSON(flags, c.stdout, "print one JSON object, also for an error")
		return func(_ context.Context, operands []string) error {
			check, err := f.check()
			if err != nil {
				return err
			}
			input, err := c.open(operands[0])
			if err != nil {
				return err
			}
			defer input.Close()
			text, err := io.ReadAll(io.LimitReader(input, txinput.MaxSize+1))
			if err != nil {
				return fmt.Errorf("read the message: %w", err)
			}
			var violations []signguard.Violation
			if len(text) > txinput.MaxSize {
				violations = []signguard.Violation{{Code: signguard.CodeMessageNotText,
					Message: fmt.Sprintf("the message has more than %d bytes, and the limit is %d", txinput.MaxSize, signguard.MaxMessageSize)}}
			} else if err := check.Check(text); err != nil {
				refusal, ok := errors.AsType[*signguard.Refusal](err)
				if !ok {
					return err
				}
				violations = refusal.Violations
			}
			allowed := "it is printable text and no transaction. Text can be an order too: check a sign-in with --domain and --wallet"
			if check.Form != nil {
				allowed = "it signs this wallet in to " + f.form.Domain
			}
			return newOutcome(nil, violations).print(c.stdout, *asJSON, allowed)
		}
	},
}

type messageFlags struct {
	form            signguard.SignIn
	wallet, cluster string
}

func (f messageFlags) check() (check signguard.MessageCheck, err error) {
	switch {
	case f == messageFlags{}:
		return check, nil
	case f.form.Domain == "" || f.wallet == "":
		return check, errors.New("a sign-in needs both --domain and --wallet")
	}
	if check.Wallet, err = tokens.ParseAddress(f.wallet); err != nil {
		return check, fmt.Errorf("--wallet: %w", err)
	}
	if f.cluster != "" {
		cluster, err := simulate.ParseCluster(f.cluster)
		if err != nil {
			return check, fmt.Errorf("--cluster: %w", err)
		}
		check.Genesis = cluster.Genesis()
	}
	check.Form = f.form
	return check, nil
}
