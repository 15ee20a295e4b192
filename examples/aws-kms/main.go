// Command aws-kms is the signing service with its key in AWS KMS. It is a module of its own, so that signsafe doesn't
// depend on AWS's. It takes a server's settings without SIGNGUARD_KEY_FILE, and AWS's usual ones.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/signguard/service"
)

func main() {
	id := flag.String("key", "", "the KMS key's `id`, ARN or alias")
	address := flag.String("listen", "127.0.0.1:8403", "the `address` to listen on")
	flag.Parse()
	if err := run(*id, *address); err != nil {
		log.Fatal(err)
	}
}

func run(id, address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	aws, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	key, err := openKey(ctx, kms.NewFromConfig(aws), id)
	if err != nil {
		return err
	}
	setup, err := operator.Open(ctx, operator.Options{Signer: key})
	if err != nil {
		return err
	}
	defer setup.Close()
	s, err := service.New(ctx, setup.Guard, service.Options{
		IdentitiesFile: setup.Config.IdentitiesFile, CanaryReport: setup.Config.CanaryReport, Settings: setup.Config,
	})
	if err != nil {
		return err
	}
	return s.Serve(ctx, service.Listen{Address: address})
}
