package realtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
)

// remakeAdvice ends each error that a new recording may mend.
const remakeAdvice = "if the change is meant, remake the recordings with " +
	"`PROGRAM_REPOS=FOLDER go test ./signguard/internal/realtest -record`; see doc.go"

// A recording is a protocol's trials, by the title of their case.
type recording struct {
	// Programs says which build ran at each address.
	Programs map[string]string
	Trials   map[string]trial
}

func newRecording(p protocol) recording {
	r := recording{Programs: map[string]string{}, Trials: map[string]trial{}}
	for _, program := range p.programs {
		r.Programs[program.id.String()] = program.binary.String()
	}
	return r
}

func recordingPath(p protocol) string { return filepath.Join("testdata", p.name+".json") }

func loadRecording(p protocol) (recording, error) {
	text, err := os.ReadFile(recordingPath(p))
	if err != nil {
		return recording{}, err
	}
	return parseRecording(text)
}

func parseRecording(text []byte) (recording, error) {
	var file struct {
		Programs map[string]string
		Trials   any
		Shared   object
	}
	err := decode(text, &file)
	if err != nil {
		return recording{}, err
	}
	r := recording{Programs: file.Programs}
	err = decode(must(json.Marshal(expand(file.Trials, file.Shared))), &r.Trials)
	return r, err
}

// save writes the recording with a line for each exchange and for each shared value.
func (r recording) save(p protocol) error {
	const exchangeDepth = 4 // The levels are the trials, one trial, its exchanges, and those of one node.
	trials := must(toTree(r.Trials))
	shared := sharePayloads(trials)
	if !reflect.DeepEqual(expand(trials, shared), must(toTree(r.Trials))) {
		return errors.New("two different values have one reference; make references longer")
	}
	text := fmt.Sprintf("{\n\"programs\": %s,\n\"trials\": %s,\n\"shared\": %s\n}\n",
		format(must(toTree(r.Programs)), 1, ""), format(trials, exchangeDepth, ""), format(shared, 1, ""))
	err := os.MkdirAll(filepath.Dir(recordingPath(p)), 0o755)
	if err != nil {
		return err
	}
	return os.WriteFile(recordingPath(p), []byte(text), 0o644)
}

// sharePayloads moves what the requests and replies repeat out of the trials, and returns it.
// The rest stays in place, so that a reader sees each method, intent and landing.
func sharePayloads(trials any) object {
	var exchanges []object
	var payloads []any
	walk(trials, func(value any) bool {
		e, _ := value.(object)
		if e["method"] == nil {
			return true
		}
		exchanges = append(exchanges, e)
		payloads = append(payloads, e["params"], e["result"])
		return false
	})
	shortened, shared := share(payloads)
	for i, e := range exchanges {
		e["params"] = at(shortened, 2*i)
		e["result"] = at(shortened, 2*i+1)
	}
	return shared
}
