package simulate

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// deploymentLifetime is how long a deployment that can still change is taken as known.
const deploymentLifetime = 30 * time.Second

// A Deployment says whether a program's code can change. The zero Deployment is of no program,
// or of one whose loader is not known.
type Deployment struct {
	Deployed bool
	// Authority can replace the code. It is zero if nobody can.
	Authority solana.PublicKey
	// Slot is when the code was last replaced, if its loader keeps that.
	Slot uint64
}

// A readDeployment is the last one that a simulator read.
type readDeployment struct {
	Deployment
	program solana.PublicKey
	at      time.Time
}

// Deployment describes a program. It remembers the last one for 30 seconds, or for good if that can't change.
func (s *Simulator) Deployment(ctx context.Context, program solana.PublicKey) (Deployment, error) {
	var last readDeployment
	select {
	case last = <-s.deployment: // callers who come together share one request
	case <-ctx.Done():
		return Deployment{}, ctx.Err()
	}
	defer func() { s.deployment <- last }()
	isFinal := last.Deployed && last.Authority.IsZero()
	if last.program == program && (isFinal || time.Since(last.at) < deploymentLifetime) {
		return last.Deployment, nil
	}
	asked := time.Now()
	d, err := s.readDeployment(ctx, program)
	if err == nil {
		last = readDeployment{d, program, asked}
	}
	return d, err
}

func (s *Simulator) readDeployment(ctx context.Context, program solana.PublicKey) (Deployment, error) {
	// The upgradeable loader's accounts start with a tag. A program's data goes on with a slot and an authority.
	const isProgram, isProgramData, slotAt, headerSize = 2, 3, 4, 45
	loader := solana.BPFLoaderUpgradeableProgramID
	address, _, err := solana.FindProgramAddress([][]byte{program[:]}, loader)
	if err != nil {
		return Deployment{}, err
	}
	if err := s.CheckCluster(ctx); err != nil {
		return Deployment{}, err
	}
	keys := []solana.PublicKey{program, address}
	accounts, _, err := s.node.Accounts(ctx, keys, node.At{Commitment: node.Confirmed}, headerSize)
	if err != nil {
		return Deployment{}, err
	}
	hasTag := func(a layout.Account, tag uint32) bool {
		return a.Program == loader && len(a.Data) >= slotAt && binary.LittleEndian.Uint32(a.Data) == tag
	}
	own, code := accounts[0], accounts[1]
	switch {
	case own.Program == solana.BPFLoaderProgramID:
		return Deployment{Deployed: true}, nil
	case hasTag(own, isProgram) && hasTag(code, isProgramData) && len(code.Data) == headerSize:
		slot := binary.LittleEndian.Uint64(code.Data[slotAt:])
		return Deployment{Deployed: true, Authority: code.Holder(layout.Upgrader), Slot: slot}, nil
	}
	return Deployment{}, nil
}
