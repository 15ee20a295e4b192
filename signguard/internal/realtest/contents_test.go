package realtest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

const elfMagic = "\x7fELF"

// runtimeAccounts have data on every local chain before a case starts.
var runtimeAccounts = []solana.PublicKey{
	solana.WrappedSol, solana.SysVarRentPubkey, solana.SysVarInstructionsPubkey, solana.SysVarClockPubkey,
	solana.SysVarStakeHistoryPubkey,
}

// checkContents fails if a trial holds a program's bytes, or the data of an account that its case didn't make.
func checkContents(result trial) error {
	var ours []string
	for _, address := range slices.Concat(result.Made, runtimeAccounts) {
		ours = append(ours, address.String())
	}
	var problems []error
	for _, exchanges := range result.Exchanges {
		for _, e := range exchanges {
			problems = append(problems, checkExchange(e, ours))
		}
	}
	return errors.Join(problems...)
}

func checkExchange(e exchange, ours []string) error {
	addresses, accounts := addressedAccounts(e)
	if len(addresses) != len(accounts) || len(accountsIn(accounts)) != len(accountsIn(e.Result)) {
		return fmt.Errorf("%s returns accounts whose addresses addressedAccounts can't tell", e.Method)
	}
	for i, value := range accounts {
		account, _ := value.(object)
		if account == nil {
			continue
		}
		text, _ := at(account, "data", 0).(string)
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil || at(account, "data", 1) != "base64" {
			return fmt.Errorf("the data of %s is not in base64", addresses[i])
		}
		address, _ := addresses[i].(string)
		switch {
		case len(data) == 0, isProgram(account) && isDeploymentRead(e.Params):
		case isProgram(account) || bytes.Contains(data, []byte(elfMagic)):
			return fmt.Errorf("%s holds a program's bytes", address)
		case !slices.Contains(ours, address):
			return fmt.Errorf("%s was not made by the case", address)
		}
	}
	return nil
}

// addressedAccounts returns the addresses that a request names, and its reply's account for each.
func addressedAccounts(e exchange) (addresses, accounts []any) {
	switch e.Method {
	case "getAccountInfo":
		addresses = []any{at(e.Params, 0)}
		accounts = []any{at(e.Result, "value")}
	case "getMultipleAccounts":
		addresses, _ = at(e.Params, 0).([]any)
		accounts, _ = at(e.Result, "value").([]any)
	case "simulateTransaction":
		addresses, _ = at(e.Params, 1, "accounts", "addresses").([]any)
		accounts, _ = at(e.Result, "value", "accounts").([]any)
	}
	if accounts == nil {
		return nil, nil
	}
	return addresses, accounts
}

func TestOthersFilesAreNoticedInARecording(t *testing.T) {
	result := sampleTrial(t)
	err := checkContents(result)
	if err != nil {
		t.Fatalf("the undamaged recording fails: %v", err)
	}
	made := result.Made[0].String()
	foreign := guardtest.NewAddress().String()
	tests := []struct {
		name    string
		method  string
		address string
		owner   solana.PublicKey
		data    string
		want    string
	}{
		{"a program", "getAccountInfo", made, solana.BPFLoaderUpgradeableProgramID, "code", "a program's bytes"},
		{"a program in a data account", "getAccountInfo", made, pumpID, "head" + elfMagic, "a program's bytes"},
		{"a dump", "getAccountInfo", foreign, pumpID, "state", "not made by the case"},
		{"an account with no address", "getProgramAccounts", made, pumpID, "state", "can't tell"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			data := []any{base64.StdEncoding.EncodeToString([]byte(test.data)), "base64"}
			account := object{"lamports": 1, "owner": test.owner.String(), "data": data}
			result.Exchanges["added"] = []exchange{
				{Method: test.method, Params: []any{test.address}, Result: object{"value": account}},
			}
			err := checkContents(result)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error that says %q", err, test.want)
			}
		})
	}
}

func TestTestdataHoldsOnlyRecordings(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", "*"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if filepath.Base(file) == "words" { // the golden file, which holds only our own sentences
			continue
		}
		if !slices.ContainsFunc(recordedProtocols, func(p protocol) bool { return recordingPath(p) == file }) {
			t.Errorf("%s is no protocol's recording", file)
		}
	}
}
