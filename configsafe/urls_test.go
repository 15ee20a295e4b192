package configsafe_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
)

func TestFallbackURLs(t *testing.T) {
	const (
		keyInQuery = "https://one.example/?api-key=first-key-91c4"
		keyInPath  = "https://two.example/second-key-7be2"
	)
	load := func(value string) (*configsafe.Config, error) {
		environ := []string{"SIGNGUARD_FALLBACK_RPC_URLS=" + value}
		return configsafe.Load(configsafe.Options{Environ: environ, Stderr: io.Discard})
	}
	for _, separator := range []string{",", ", ", " ", " , "} {
		config, err := load(keyInQuery + separator + keyInPath + separator)
		if err != nil {
			t.Fatal(err)
		}
		var urls []string
		for _, url := range config.FallbackRPCURLs() {
			urls = append(urls, url.Reveal())
		}
		if !slices.Equal(urls, []string{keyInQuery, keyInPath}) {
			t.Errorf("with %q between them: %q", separator, urls)
		}
		masked := config.Redactor().String("first-key-91c4 second-key-7be2")
		shown := fmt.Sprint(config, config.FallbackRPCURLs(), config.Get("SIGNGUARD_FALLBACK_RPC_URLS"), masked)
		if strings.Contains(shown, "-key-") {
			t.Errorf("a key shows in %s", shown)
		}
	}
	for value, want := range map[string]string{
		keyInQuery + ",http://two.example/second-key-7be2": "URL 2: the URL must use https",
		keyInQuery + ",second-key-7be2":                    "URL 2: the value is not a valid URL",
		keyInQuery + ";" + keyInPath:                       "URL 1 runs into another",
		strings.Repeat(keyInPath+",", 9):                   "1 to 8 URLs",
		",":                                                "1 to 8 URLs",
	} {
		_, err := load(value)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-key-") {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
