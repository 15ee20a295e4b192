package main

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/browsertest"
)

// startTrial returns the link that the trial prints.
func startTrial(t *testing.T) string {
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- runTrial(ctx, 0, out)
		_ = out.Close()
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if _, link, found := strings.Cut(lines.Text(), "Open "); found {
			return link
		}
	}
	t.Fatal("the trial did not start")
	return ""
}

func TestANewcomerTriesEveryPage(t *testing.T) {
	b := browsertest.New(t)
	b.Open(startTrial(t))
	b.Look("enrol")
	b.Type("#name", "you\r")
	b.Await("#line", `you = "passkey:`)
	b.Look("enrolled")
	b.Click("main", "Add it to the trial")

	const open = "article:not(.ended)"
	b.Await(open, "A new recipient")
	b.Await(open, "looks like one you know")
	b.Await(open, "Approved by colleague. It needs 2 operators")
	b.Look("waiting")
	const large, forged = open + ":has(.standing)", open + ":has(.compare)"
	b.Click(forged, "Deny…")
	b.Type(forged+" textarea", "That is not our supplier's address.")
	b.Decide(forged, "Deny this request")
	b.Await("article", "Denied. Nothing was signed.")
	b.Decide(large, "Approve")
	b.Await("article", "Paid. The network has confirmed it.")
	b.Look("answered")
	b.Click("article:has(.standing.good)", "What happened")
	b.Await("ol", "Approved by operator you")
	b.Await("ol", "Open it in Solana Explorer")
	b.Look("story")

	b.Click("nav", "Overview")
	b.Await(".legend", "treasury $")
	b.Await("section", "It enforces version")
	b.Look("overview")
	b.Click("nav", "Activity")
	b.Await(".rows", "Refused")
	b.Await("main", "The audit chain is whole")
	b.Look("activity")
	b.Click("nav", "Limits")
	b.Await("main", "accepted by operator terminal")
	b.Look("limits")
	b.Click("main", "Revoke")
	b.Click(".dialog", "Revoke it")
	b.Await(".credential", "revoked")

	b.Click("header", "Freeze")
	b.Look("freezing")
	b.Click(".dialog", "Freeze now")
	b.Await(".banner", "Frozen.")
	b.Look("frozen")
	b.Click("footer", "Sign out")
	b.Await("h1", "Sign in")
	b.Look("sign-in")
}
