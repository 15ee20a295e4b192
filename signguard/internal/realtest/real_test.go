package realtest

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var record = flag.Bool("record", false, "remake the recordings from the programs in $PROGRAM_REPOS")

var (
	// liveProtocols run on their programs in every test run.
	liveProtocols = []protocol{light, lightToken}
	// recordedProtocols run on their programs under -record, and are otherwise replayed.
	recordedProtocols = []protocol{
		jupiter,
		jupiterV2,
		damm,
		dbc,
		dlmm,
		whirlpool,
		cpmm,
		clmm,
		ammV4,
		pump,
		core,
		tokenMetadata,
		bubblegum,
		stakePools,
		marinade,
		squads,
		unprofiled,
		relativeFloors,
	}
)

func TestLivePrograms(t *testing.T) {
	for _, p := range liveProtocols {
		for _, c := range p.cases {
			t.Run(p.name+"/"+c.title(), func(t *testing.T) {
				result, answers := runTrial(t, p, c)
				for _, kind := range nodeKinds {
					err := judge(c, result, answers[kind])
					if err != nil {
						t.Errorf("on the %s node: %v", kind, err)
					}
				}
			})
		}
	}
}

func TestTheGuardSendsToLivePrograms(t *testing.T) {
	for _, p := range liveProtocols {
		for _, c := range p.cases {
			if c.kind != honest {
				continue
			}
			for _, kind := range nodeKinds {
				t.Run(p.name+"/"+c.title()+"/"+kind.String(), func(t *testing.T) { sendThroughGuard(t, p, c, kind) })
			}
		}
	}
}

func sendThroughGuard(t *testing.T, p protocol, c testCase, kind guardtest.NodeKind) {
	w := newWorld(t, p)
	w.chain.SetKind(kind)
	o := c.build(w)
	r := w.request(o)
	var a answer
	landed := w.measure(o, func() error {
		a = ask(t.Context(), w.chain.RPC(), p, r, guardSends)
		return a.err
	})
	if a.outcome.Status != signguard.StatusLanded {
		t.Errorf("its status is %s: %s", a.outcome.Status, a.outcome.Error)
	}
	w.check(judgeHonest(c, r, landed, a))
}

func TestRecordedPrograms(t *testing.T) {
	for _, p := range recordedProtocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			r := currentRecording(t, p)
			for _, c := range p.cases {
				t.Run(c.title(), func(t *testing.T) {
					if *record {
						r.Trials[c.title()] = recordTrial(t, p, c)
					}
					replayTrial(t, p, c, r)
				})
			}
			for title := range r.Trials {
				if !p.hasCase(title) {
					t.Errorf("%q is recorded, but is no case; %s", title, remakeAdvice)
				}
			}
		})
	}
}

func (p protocol) hasCase(title string) bool {
	return slices.ContainsFunc(p.cases, func(c testCase) bool { return c.title() == title })
}

// currentRecording returns the protocol's recording. Under -record it is saved when the test ends,
// even if a case failed, and it keeps the trials of the cases that -run leaves out.
func currentRecording(t *testing.T, p protocol) recording {
	fresh := newRecording(p)
	stored, err := loadRecording(p)
	sameBuilds := err == nil && maps.Equal(stored.Programs, fresh.Programs)
	if !*record {
		if err != nil {
			t.Fatalf("%v; %s", err, remakeAdvice)
		}
		if !sameBuilds {
			t.Fatalf("it was recorded on other builds; %s", remakeAdvice)
		}
		return stored
	}
	for _, program := range p.programs {
		_, err := program.binary.read()
		if err != nil {
			t.Fatal(err)
		}
	}
	for title, result := range stored.Trials {
		if sameBuilds && p.hasCase(title) {
			fresh.Trials[title] = result
		}
	}
	t.Cleanup(func() {
		err := fresh.save(p)
		if err != nil {
			t.Error(err)
		}
	})
	return fresh
}

// recordTrial runs a case on the real programs. It stops the test if the trial holds what may not be stored.
func recordTrial(t *testing.T, p protocol, c testCase) trial {
	result, _ := runTrial(t, p, c)
	err := checkContents(result)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func replayTrial(t *testing.T, p protocol, c testCase, r recording) {
	result, found := r.Trials[c.title()]
	if !found {
		t.Fatalf("the case is not recorded; %s", remakeAdvice)
	}
	err := checkContents(result)
	if err != nil {
		t.Error(err)
	}
	if p.relative && result.Signed != nil && hasNotes(result.Signed) == c.fallsBack {
		t.Errorf("its floors are of the wrong kind: relative is %v", c.fallsBack)
	}
	for _, kind := range nodeKinds {
		err := replay(t.Context(), p, c, result, kind)
		if err != nil {
			t.Errorf("on the %s node: %v", kind, err)
		}
	}
}
