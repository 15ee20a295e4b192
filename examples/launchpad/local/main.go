// Command local runs launchpad on a local chain, with a funded throwaway wallet
// and the stand-in API. Arguments after -- go to the server.
package main

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"

	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/examples/launchpad/standin"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func main() {
	mood := standin.Honest
	flag.Func("mood", fmt.Sprint("how the API behaves: one of ", standin.Moods), func(value string) error {
		if mood = standin.Mood(value); !slices.Contains(standin.Moods, mood) {
			return fmt.Errorf("it is not one of %v", standin.Moods)
		}
		return nil
	})
	flag.Parse()
	playground.Main("launchpad", flag.Args(), func(g *playground.Ground) error {
		api := standin.New(g.Chain)
		api.Turn(mood)
		pass := g.Chain.NewMint(guardtest.MintOptions{})
		g.Chain.MintTo(pass, g.Wallet, 1)
		g.Settings["LAUNCHPAD_API_URL"] = httptest.NewServer(api).URL
		g.Settings["LAUNCHPAD_MEMBER_MINT"], g.Settings["LAUNCHPAD_MEMBER_AMOUNT"] = pass.Address.String(), "1"
		fmt.Fprintf(os.Stderr, "The API is a stand-in, and its mood is %s. It trades SOL and %s.\n", mood, api.Token.Address)
		return g.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", api.Policy())
	})
}
