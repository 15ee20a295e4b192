package main

import (
	"fmt"
	"sync"
	"testing"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const unattendedPolicy = `
max_spend = { SOL = "1" }
approval = { unattended = { SOL = "1" }, anyone = true }
`

// Eight processes share one ledger, on a network that takes nothing without a priority fee.
func TestEqualTransfersLandOnABusyNetwork(t *testing.T) {
	const processes = 8
	chain := guardtest.New(t)
	s := st.New(t, unattendedPolicy)
	chain.Fund(s.Wallet, 10e9)
	network := chain.NewNetwork(t, 1)
	s.Settings["SIGNGUARD_RPC_URL"] = network.URL()
	var clients []*st.Client
	for range processes {
		clients = append(clients, s.Connect(stdio, "", false))
	}
	network.SetCongestion(guardtest.Congestion{Price: 500_000})
	network.SetFaults(guardtest.Faults{Spread: 8, RateLimited: 0.1, Failed: 0.05, Dropped: 0.3})

	to := guardtest.NewAddress()
	var all sync.WaitGroup
	for i, c := range clients {
		all.Go(func() {
			arguments := st.Args{"to": to, "amount": "0.01", "idempotency_key": fmt.Sprint("invoice ", i)}
			c.Call("transfer", arguments, nil).Want(t, "landed").Says(t, `"priority_fee"`)
		})
	}
	all.Wait()
	if paid, landed := chain.Balance(to), len(network.Landed()); paid != processes*1e7 || landed != processes {
		t.Errorf("%d transactions paid %d lamports", landed, paid)
	}
}
