package simulate

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
)

// A Cluster is the name of a public cluster, or any cluster's genesis hash in
// base58. The zero Cluster is Devnet.
type Cluster string

// The public clusters.
const (
	Mainnet Cluster = "mainnet"
	Devnet  Cluster = "devnet"
	Testnet Cluster = "testnet"
)

var genesis = map[Cluster]solana.Hash{
	Mainnet: solana.MustHashFromBase58("5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"),
	Devnet:  solana.MustHashFromBase58("EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"),
	Testnet: solana.MustHashFromBase58("4uhcVJyU9pJkvQyS88uRDiswHXSCkY3zQawwpjk2NsNY"),
}

// ParseCluster reads a name or a genesis hash. A public cluster always comes
// back by its name, and the empty text is Devnet.
func ParseCluster(text string) (Cluster, error) {
	text = strings.TrimSpace(text)
	switch name := Cluster(strings.ToLower(text)); name {
	case "":
		return Devnet, nil
	case "mainnet-beta":
		return Mainnet, nil
	case Mainnet, Devnet, Testnet:
		return name, nil
	}
	hash, err := solana.HashFromBase58(text)
	if err != nil || hash.IsZero() {
		return "", errors.New("the cluster is not mainnet, devnet, testnet or a genesis hash")
	}
	return clusterOf(hash), nil
}

func clusterOf(hash solana.Hash) Cluster {
	for name, known := range genesis {
		if hash == known {
			return name
		}
	}
	return Cluster(hash.String())
}

// Genesis returns the cluster's genesis hash, which is zero if [ParseCluster] would refuse it.
func (c Cluster) Genesis() solana.Hash {
	c, err := ParseCluster(string(c))
	if err != nil {
		return solana.Hash{}
	}
	if hash, known := genesis[c]; known {
		return hash
	}
	return solana.MustHashFromBase58(string(c))
}

// NewClient is like rpc.New, but its client follows no redirect, which would
// hand the URL's API key to another host, and keeps enough connections for many callers.
func NewClient(url string) *rpc.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport = standard.Clone()
	}
	transport.MaxIdleConns = 256
	transport.MaxIdleConnsPerHost = 256
	return rpc.NewWithCustomRPCClient(jsonrpc.NewClientWithOpts(url, &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}))
}
