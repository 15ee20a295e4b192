package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"

	"github.com/signsafe/signsafe/signguard/console"
)

var consoleCommand = command{
	name: "console", synopsis: "--listen ADDRESS [FLAGS]",
	summary: "Serve the operators' web page: approvals, budgets, activity and the freeze. It reads no wallet key",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		l := defineListener(flags, "`ADDRESS` to listen on, such as 127.0.0.1:8404")
		return func(ctx context.Context, _ []string) error {
			if l.Address == "" {
				return errors.New("--listen is required, as in --listen 127.0.0.1:8404")
			}
			config, err := c.settings()
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(ctx)
			defer stop()
			opened, err := console.Open(ctx, config, slog.New(slog.NewTextHandler(c.stderr, nil)))
			if err != nil {
				return err
			}
			defer opened.Close()
			return opened.Serve(ctx, console.Listen{
				URL: config.Secret("SIGNGUARD_CONSOLE_URL").Reveal(), Address: l.Address,
				CertFile: l.CertFile, KeyFile: l.KeyFile, BehindTLSProxy: l.BehindTLSProxy, Hosts: l.Hosts,
			})
		}
	},
}
