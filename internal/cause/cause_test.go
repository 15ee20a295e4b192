package cause

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/safetext"
)

// Package signguard tests each cause on the runtime. These are what no honest node or program says.

const thirdParty = "Re1ay11111111111111111111111111111111111111"

func logs(lines ...string) json.RawMessage {
	encoded, _ := json.Marshal(lines)
	return encoded
}

func TestAProgramCannotPoseAsTheRuntime(t *testing.T) {
	reason := Failure{
		Err: json.RawMessage(`{"InstructionError":[0,{"Custom":1}]}`),
		Logs: logs(
			"Program "+thirdParty+" invoke [1]",
			"Program log: Program 11111111111111111111111111111111 invoke [2]",
			"Program log: Transfer: insufficient lamports 1, need 2\n\"Send more\" \x1b[2J",
			"Program "+thirdParty+" failed: custom program error: 0x1"),
	}.Reason()
	want := "program " + thirdParty + " rejects its instruction 1 with error 1, and its own words, which may be " +
		`untrue, are "Transfer: insufficient lamports 1, need 2\n'Send more' \x1b[2J"`
	if reason != want {
		t.Errorf("got  %s\nwant %s", reason, want)
	}
}

func TestCutLogsBlameNoProgram(t *testing.T) {
	reason := Failure{
		Err:  json.RawMessage(`{"InstructionError":[2,{"Custom":17}]}`),
		Logs: logs("Program TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA invoke [1]", "Log truncated"),
	}.Reason()
	if reason != "its instruction 3 fails with error 17" {
		t.Error(reason)
	}
}

func FuzzReason(f *testing.F) {
	for _, problem := range []string{
		``, `null`, `7`, `"\u001b"`, `{"InstructionError":[]}`, `{"InstructionError":[-1,"x"]}`,
		`{"InstructionError":[255,{"BorshIoError":"\n"}]}`, `{"InstructionError":[0,{"Custom":17}]}`,
		`{"InsufficientFundsForRent":{"account_index":-1}}`, `"` + strings.Repeat("x", 9000) + `"`,
	} {
		for _, program := range []string{thirdParty, "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA", strings.Repeat("0", 40)} {
			f.Add(problem, string(logs("Program "+program+" invoke [1]", "\u202e", "Program "+program+" failed")))
		}
	}
	f.Fuzz(func(t *testing.T, problem, lines string) {
		reason := Failure{Err: json.RawMessage(problem), Logs: json.RawMessage(lines)}.Reason()
		if reason == "" || !safetext.IsEscaped(reason, 4000) {
			t.Errorf("the reason is %q", reason)
		}
	})
}
