package rows

import (
	"time"

	"github.com/signsafe/signsafe/internal/digest"
)

// ServerPrefix is where running servers are listed.
const ServerPrefix = "server/"

// PolicyKey is the key of a policy that has been in force, without its profiles.
func PolicyKey(policyDigest string) string { return "policy/" + policyDigest }

// SourceKey is the key of the digest of the policy that a wallet's servers last took from a file.
func SourceKey(scope, path string) string { return "source/" + scope + "/" + digest.Of([]byte(path)) }

// CredentialsKey is the key of the state of each credential that servers last saw in an identities file.
func CredentialsKey(path string) string { return "credentials/" + digest.Of([]byte(path)) }

// AcceptedKey is the key of an [Acceptance] of the policy file with that digest.
func AcceptedKey(fileDigest string) string { return "accepted/" + fileDigest }

// A Server is what a running server says of itself. It is for operators to read, and no guard relies on it.
type Server struct {
	ID     string `json:"id"`
	Wallet string `json:"wallet"` // a scope
	// Host and PID say where it runs, and Namespace among which processes that number is unique.
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	Namespace string    `json:"namespace,omitempty"`
	Started   time.Time `json:"started"`
	Seen      time.Time `json:"seen"`
	// Policy is the digest of what it enforces. File is that of the same policy without the host's own profiles.
	Policy string `json:"policy"`
	File   string `json:"file"`
	// Waiting is the digest of a looser file that it has read. Problem says why it can't use its file.
	Waiting string `json:"waiting,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// An Acceptance is an operator's word that running servers may take up a looser policy.
type Acceptance struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	// Endorsement is a signature on [AcceptanceText]. Servers demand one if their policy lists operators.
	Endorsement *Endorsement `json:"endorsement,omitempty"`
}

// AcceptanceText is what an operator signs. The time keeps it from being used again after a later, stricter change.
func AcceptanceText(fileDigest string, at time.Time) []byte {
	return []byte("\xffsignsafe policy v1\n" + fileDigest + "\n" + at.UTC().Format(time.RFC3339Nano))
}
