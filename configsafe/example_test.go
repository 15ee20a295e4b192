package configsafe_test

import (
	"fmt"
	"log"

	"github.com/signsafe/signsafe/configsafe"
)

func ExampleLoad() {
	cfg, err := configsafe.Load(configsafe.Options{
		Settings: []configsafe.Setting{{Name: "SWAP_API_KEY", Kind: configsafe.KindSecret, Required: true}},
		// A server leaves Environ out, and reads the process environment.
		Environ: []string{"SWAP_API_KEY=sk-4f9a1c77e2", "SIGNGUARD_CLUSTER=devnet"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cfg.Cluster, cfg.Secret("SWAP_API_KEY"))
	fmt.Println(cfg.Redactor().String("401: key sk-4f9a1c77e2 has expired"))
	// Output:
	// devnet [redacted]
	// 401: key [redacted] has expired
}

func ExampleEndpoint() {
	api, err := configsafe.NewEndpoint(configsafe.Pin{URL: "https://api.example.com/v1"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(api.URL("quote")) // fetch it with api.Client()
	fmt.Println(api.Check("https://api.example.com.evil.test/v1"))
	// Output:
	// https://api.example.com/v1/quote
	// "https://api.example.com.evil.test" is not the pinned endpoint https://api.example.com
}
