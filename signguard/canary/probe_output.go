package canary

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/safefile"
)

// stream judges what came unasked, up to the server's end.
func (r *run) stream() verdict {
	r.hangUp()
	return passed("no notification or stray output held a secret")
}

func (r *run) logs() verdict {
	for _, path := range r.Logs {
		name := "the log " + safefile.Name(path)
		data, err := readTail(path, maxLog)
		if err != nil {
			r.gaps.add("%s can't be read: %v; check --log", name, err)
		}
		r.tap.add(logging, name, data)
	}
	r.sift()
	r.faults = append(r.faults, r.forged...)
	if r.web != nil && len(r.Logs) == 0 {
		return missing("the canary can't see this server's standard error; send that to a file, and name it with --log")
	}
	return passed("no log held a secret")
}

// maxLog is how much of a log file's end is searched.
const maxLog = 4 << 20

// readTail reads the end of a regular file.
func readTail(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-limit), limit))
}

// audit looks for each request's id in the operator's export, and searches this run's records for secrets.
func (r *run) audit() verdict {
	const remedy = "run the canary with the server's settings, or give --audit-command"
	if r.guarded == nil {
		return inapplicable(notGuarded)
	} else if r.Audit == nil {
		return missing("the canary can't read the audit record; %s", remedy)
	}
	ctx, cancel := context.WithTimeout(r.ctx, 4*r.Timeout)
	defer cancel()
	export, sink := io.Pipe()
	defer export.Close()
	defer context.AfterFunc(ctx, func() { _ = sink.CloseWithError(errSilent) })()
	go func() { _ = sink.CloseWithError(r.Audit(ctx, sink)) }()

	recorded, recent := map[string]bool{}, 0
	lines := bufio.NewScanner(export)
	for lines.Buffer(nil, maxMessage); lines.Scan(); {
		var record struct {
			Time          time.Time
			Wallet, Probe string
		}
		if len(bytes.TrimSpace(lines.Bytes())) > 0 && json.Unmarshal(lines.Bytes(), &record) != nil {
			return missing("--audit-command did not print lines of JSON; have it run signguard audit --json")
		}
		if strings.HasPrefix(record.Probe, r.report.Run) && len(recorded) < r.sent {
			recorded[record.Probe] = true
		} else if record.Time.Before(r.report.Time) || !strings.HasSuffix(record.Wallet, r.report.Wallet) {
			continue
		}
		recent++
		r.search("the audit record", lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return missing("the canary can't read the audit record: %s; %s", r.quote(err.Error(), 300), remedy)
	} else if recent == 0 {
		return missing("the audit record that the canary read has nothing of this run; %s", remedy)
	}
	lost := map[string]int{}
	for _, sent := range r.owed {
		if !recorded[sent.id] {
			lost[sent.probe]++
		}
	}
	for _, p := range r.report.Probes {
		if lost[p.Name] > 0 {
			r.faults.add("the audit record lacks %s of %s", count(lost[p.Name], "request"), p.Name)
		}
	}
	r.advise("Serve every request through mcpguard, and check that the canary reads this server's ledger.")
	return passed("all %d requests are in the audit record", len(r.owed))
}
