package main

import (
	"os"
	"testing"
)

func TestAReportOfTheFirstReleasesLedger(t *testing.T) {
	released, err := os.ReadFile("../../testdata/ledger/v1.db")
	if err != nil {
		t.Fatal(err)
	}
	t.Log(shell{"SIGNGUARD_LEDGER=" + write(t, string(released))}.run("", "report", "--csv").want(t, 0))
}
