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
	sh := shell{"SIGNGUARD_LEDGER=" + write(t, string(released))}
	sh.run("", "report", "--csv", "--since", "2026-12-01", "--until", "2026-12-02").want(t, 0,
		"2026-12-01T12:00:00Z,,pay,HPYVwAQmskwT1qEEeRzhoomyfyupJGASQQtCXSNG8XS2,SOL,1,,0.000005,,2mzhkv", ",landed,",
		",SOL,2,,0.000005,,2Nj1Zo", ",signed,")
}
