package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
)

const (
	address     = `"TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"`
	balance     = `{"accountIndex":0,"mint":` + address + `,"uiTokenAmount":{"amount":"18446744073709551615"}}`
	instruction = `{"programId":` + address + `,"accounts":[` + address + `],"data":""}`
	simulation  = `{"context":{"slot":9},"value":{"err":null,"fee":5000,"unused":0,"preBalances":[7],` +
		`"preTokenBalances":[` + balance + `],"innerInstructions":[{"index":2,"instructions":[` + instruction + `]}],` +
		`"accounts":[{"lamports":3,"space":2,"owner":"11111111111111111111111111111111","data":["\/\/8=","base64"]}]}}`
)

// replaying returns a function that simulates on a node which answers with the given result.
func replaying(t *testing.T) func(result string) (*Simulation, error) {
	results := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"id":%s,"result":%s}`, request.ID, <-results)
	}))
	t.Cleanup(server.Close)
	client := New(rpc.New(server.URL))
	return func(result string) (*Simulation, error) {
		results <- result
		return client.Simulate(t.Context(), nil, make([]solana.PublicKey, 1), 0, false)
	}
}

func TestADamagedReplyIsNeverReadAsZero(t *testing.T) {
	simulate := replaying(t)
	sim, err := simulate(simulation)
	if err != nil {
		t.Fatal(err)
	}
	if sim.Slot != 9 || *sim.Fee != 5000 || sim.PreBalances[0] != 7 || sim.PreTokenBalances[0].Amount != 1<<64-1 ||
		sim.Inner[0].Parent != 2 || sim.After[0].Lamports != 3 || string(sim.After[0].Data) != "\xff\xff" {
		t.Fatalf("got %+v", sim)
	}
	for good, damages := range map[string][]string{
		`[7]`:                    {`[7,null]`, `[-7]`, `[7.0]`, `[7e0]`, `["7"]`, `[07]`, `[18446744073709551616]`},
		`"18446744073709551615"`: {`null`, `""`, `"null"`, `"-1"`, `"01"`, `"1.0"`, `"18446744073709551616"`},
		balance:                  {`null`, `{"accountIndex":0}`},
		`"accountIndex":0,`:      {``, `"accountIndex":null,`, `"accountIndex":-1,`, `"accountIndex":1,`},
		`"mint":` + address:      {`"mint":null`, `"mint":"1"`},
		`[` + address + `]`:      {`[null]`, `[""]`},
		`["\/\/8=","base64"]`:    {`null`, `[]`, `[null,"base64"]`, `["//8=",null]`, `["//8=","base58"]`, `["//8","base64"]`},
		`"lamports":3,`:          {``, `"lamports":null,`},
		`"space":2`:              {`"space":1`, `"space":3`},
		`"err":null,`:            {``},
		`"slot":9`:               {``, `"slot":null`},
		`]}]}}`:                  {`]}]}}}{`, `]},null]}}`},
	} {
		for _, damage := range damages {
			if _, err := simulate(strings.Replace(simulation, good, damage, 1)); err == nil {
				t.Errorf("accepted %s in place of %s", damage, good)
			}
		}
	}
	for n := range len(simulation) {
		if _, err := simulate(simulation[:n]); err == nil {
			t.Errorf("accepted a result cut to %d bytes", n)
		}
	}
}

func TestRepliesPastALimit(t *testing.T) {
	simulate := replaying(t)
	many := func(item string, n int) string { return strings.Repeat(item+",", n-1) + item }
	unused := func(value string) string { return strings.Replace(simulation, `"unused":0`, `"unused":`+value, 1) }
	for limit, result := range map[int]func(n int) string{
		maxDepth - 3: func(n int) string { return unused(strings.Repeat("[", n) + strings.Repeat("]", n)) },
		maxAccounts:  func(n int) string { return strings.Replace(simulation, balance, many(balance, n), 1) },
		maxInner:     func(n int) string { return strings.Replace(simulation, instruction, many(instruction, n), 1) },

		maxValues - strings.Count(simulation, ","): func(n int) string { return unused("[" + many("0", n) + "]") },
	} {
		for _, n := range []int{limit, limit + 1} {
			if _, err := simulate(result(n)); (err != nil) != (n > limit) {
				t.Errorf("with %d where the limit is %d: %v", n, limit, err)
			}
		}
	}
}
