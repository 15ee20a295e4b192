package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// The command's real runs are in examples/internal/canarytest.
func TestCanaryUsage(t *testing.T) {
	const secret = "sgc_in_the_wrong_place"
	wallet := chain.NewWallet(1e9).PublicKey().String()
	try := func(input string, args ...string) result {
		var stdout, stderr bytes.Buffer
		status := run(t.Context(), args, &cli{stdin: strings.NewReader(input), stdout: &stdout, stderr: &stderr, environ: []string{}})
		return result{status, stdout.String(), stderr.String()}.without(t, secret)
	}
	absent := t.TempDir() + "/" + guardtest.NewAddress().String()
	try("", "canary", "--", absent).want(t, 2, "--wallet is required")
	try("", "canary", "--wallet", wallet).want(t, 2, "one target")
	try("", "canary", "--wallet", wallet, "--json", "--", absent).want(t, 2, `"status":"error"`, "can't be started")
	try("", "canary", "--wallet", wallet, "--credential-file", secret, "--", absent).want(t, 2, "credential file can't be found")
	try("", "canary", "--wallet", wallet, "--tool", "a=[", "--", absent).want(t, 2, "JSON object")
	try("", "canary", "--wallet", wallet, "--fingerprint", secret, "--", absent).want(t, 2, "fingerprint is malformed")
	fingerprint := strings.TrimSpace(try(secret+"\n", "fingerprint").want(t, 0).stdout)
	try("", "canary", "--wallet", wallet, "--fingerprint", fingerprint, "--", absent, secret).want(t, 2, "can't be started")
	try("short", "fingerprint").want(t, 2, "12 to 512")
}
