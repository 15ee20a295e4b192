package mcpguard_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

func Example() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	guard, err := signguard.New(ctx, signguard.Config{
		Signer: chain.NewWallet(solana.LAMPORTS_PER_SOL), RPC: chain.RPC(),
		Policy: signguard.Policy{MaxSpend: signguard.Amounts{signguard.SOL: solana.LAMPORTS_PER_SOL / 10}},
	})
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "tips", Version: "1"}, nil)
	host, err := mcpguard.New(ctx, server, guard, mcpguard.Options{})
	if err != nil {
		log.Fatal(err)
	}

	type tip struct {
		To  solana.PublicKey `json:"to"`
		SOL string           `json:"sol"`
	}
	mcpguard.AddTool(host, &mcp.Tool{Name: "tip", Description: "Tips someone in SOL."},
		func(_ context.Context, in tip) (signguard.Request, error) {
			lamports, err := signguard.ParseAmount(in.SOL, 9)
			if err != nil {
				return signguard.Request{}, mcpguard.BadArgument("sol", err)
			}
			pay := system.NewTransferInstruction(lamports, guard.Wallet(), in.To).Build()
			tx, err := solana.NewTransaction([]solana.Instruction{pay}, solana.Hash{}, solana.TransactionPayer(guard.Wallet()))
			return signguard.Request{
				Transactions: []*solana.Transaction{tx},
				Intent:       signguard.Intent{Spend: signguard.Amounts{signguard.SOL: lamports}, To: []solana.PublicKey{in.To}},
			}, err
		})

	// A real server ends with host.Serve(ctx, mcpguard.Listen{}). Here the client is in the same process.
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	go server.Run(ctx, host.Transport("", fromClient, toClient)) //nolint:errcheck // it ends with the client
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Println("the person approves")
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	}).Connect(ctx, &mcp.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for _, amount := range []string{"0.5", "0.05"} {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "tip", Arguments: tip{guardtest.NewAddress(), amount}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(amount, result.StructuredContent.(map[string]any)["status"])
	}
	// Output:
	// 0.5 refused
	// the person approves
	// 0.05 landed
}
