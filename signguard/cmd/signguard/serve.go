package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/signsafe/signsafe/internal/harden"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/signguard/service"
)

var serveCommand = command{
	name: "serve", synopsis: "--listen ADDRESS [FLAGS]",
	summary: "Hold the key, and sign over HTTP for servers in any language, within the policy",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		l := defineListener(flags, "`ADDRESS` to listen on, such as 127.0.0.1:8403 or unix:/run/signguard/socket")
		listVar(flags, &l.Origins, "origin", "`ORIGIN` that browsers may call from")
		return func(ctx context.Context, _ []string) error {
			if l.Address == "" {
				return errors.New("--listen is required, as in --listen 127.0.0.1:8403")
			}
			ctx, stop := untilSignal(ctx)
			defer stop()
			return c.serve(ctx, service.Listen(*l))
		}
	},
}

// defineListener declares the flags of every command that listens.
func defineListener(flags *flag.FlagSet, addressUsage string) *edge.Listener {
	l := new(edge.Listener)
	flags.StringVar(&l.Address, "listen", "", addressUsage)
	flags.StringVar(&l.CertFile, "tls-cert", "", "the TLS certificate's absolute `PATH`")
	flags.StringVar(&l.KeyFile, "tls-key", "", "the TLS key's absolute `PATH`")
	flags.BoolVar(&l.BehindTLSProxy, "behind-tls-proxy", false, "state that a proxy provides TLS")
	listVar(flags, &l.Hosts, "host", "`NAME` that clients use, besides loopback ones")
	return l
}

// untilSignal returns a context that the first signal ends. A second ends the process at once.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (c *cli) serve(ctx context.Context, l service.Listen) error {
	err := harden.Process()
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(c.stderr, nil))
	setup, err := operator.Open(ctx, operator.Options{
		EnvFile: c.envFile, Environ: c.environ, Stderr: c.stderr, Logger: logger,
	})
	if err != nil {
		return err
	}
	defer setup.Close()
	config := setup.Config
	err = config.ScrubEnv()
	if err != nil {
		return err
	}
	s, err := service.New(ctx, setup.Guard, service.Options{
		IdentitiesFile: config.IdentitiesFile, CanaryReport: config.CanaryReport, Settings: config, Logger: logger,
	})
	if err != nil {
		return err
	}
	return s.Serve(ctx, l)
}
