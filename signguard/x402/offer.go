package x402

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/jsonsize"
	"github.com/signsafe/signsafe/signguard/internal/transfer"
	"github.com/signsafe/signsafe/simulate"
)

// The headers of the protocol. The first version states its demand in the body.
const (
	demandHeader    = "Payment-Required"
	paymentHeader   = "Payment-Signature"
	paymentHeaderV1 = "X-Payment"
)

// Limits of a demand.
const (
	maxDemand = 64 << 10 // bytes of JSON
	maxDepth  = 32
	maxOffers = 32
)

var (
	errNoDemand = errors.New("the answer 402 holds no demand of x402")
	errTooLarge = fmt.Errorf("the seller's demand is larger than %d KiB", maxDemand>>10)
)

// A demand is what an answer 402 asks for. A payment repeats the parts that are kept as they came.
type demand struct {
	Version    int               `json:"x402Version"`
	Resource   json.RawMessage   `json:"resource"`
	Extensions json.RawMessage   `json:"extensions"`
	Accepts    []json.RawMessage `json:"accepts"`
}

// readDemand leaves the response's body as it found it. No error quotes the seller.
func readDemand(response *http.Response) (*demand, error) {
	header := response.Header.Get(demandHeader)
	if header != "" {
		return decodeDemand(header)
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, maxDemand+1))
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the seller's demand: %w", err)
	case !bytes.Contains(start, []byte(`"x402Version"`)):
		return nil, errNoDemand
	}
	return parseDemand(start)
}

func decodeDemand(header string) (*demand, error) {
	if len(header) > base64.StdEncoding.EncodedLen(maxDemand) {
		return nil, errTooLarge
	}
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(header, "="))
	if err != nil {
		return nil, errors.New("the seller's demand is not in base64")
	}
	return parseDemand(text)
}

func parseDemand(text []byte) (*demand, error) {
	d := new(demand)
	depth, _ := jsonsize.Of(text)
	switch {
	case len(text) > maxDemand:
		return nil, errTooLarge
	case depth > maxDepth || json.Unmarshal(text, d) != nil:
		return nil, errors.New("the seller's demand is not the JSON that x402 defines")
	case d.Version != 1 && d.Version != 2:
		return nil, errors.New("the seller speaks neither version 1 nor version 2 of x402")
	case len(d.Accepts) > maxOffers:
		return nil, fmt.Errorf("the seller makes more than %d offers", maxOffers)
	}
	return d, nil
}

// An offer is one way to pay that a seller accepts.
type offer struct {
	demand  *demand
	raw     json.RawMessage
	network string

	mint, payTo, feePayer solana.PublicKey
	units                 uint64
	memo                  string
}

var networksV1 = map[simulate.Cluster]string{
	simulate.Mainnet: "solana", simulate.Devnet: "solana-devnet", simulate.Testnet: "solana-testnet",
}

// offers returns the sound offers of the "exact" scheme on a cluster. With none, the error says why.
func (d *demand) offers(cluster simulate.Cluster) (list []offer, problem error) {
	problem = fmt.Errorf("the seller takes no exact payment on %s, the wallet's network", cluster)
	for _, raw := range d.Accepts {
		var kind struct{ Scheme, Network string }
		if json.Unmarshal(raw, &kind) != nil || kind.Scheme != "exact" || !isNetwork(kind.Network, cluster) {
			continue
		}
		o := offer{demand: d, raw: raw, network: kind.Network}
		if err := o.parse(); err != nil {
			problem = fmt.Errorf("the seller's offer can't be used: %w", err)
			continue
		}
		list = append(list, o)
	}
	if len(list) == 0 {
		return nil, problem
	}
	return list, nil
}

// isNetwork takes either version's name for a cluster.
func isNetwork(name string, cluster simulate.Cluster) bool {
	return name == "solana:"+cluster.Genesis().String()[:32] || name != "" && name == networksV1[cluster]
}

// parse ignores a blockhash that the seller suggests.
func (o *offer) parse() (err error) {
	var given struct {
		Amount, MaxAmountRequired, Asset, PayTo string
		Extra                                   struct{ FeePayer, Memo string }
	}
	if json.Unmarshal(o.raw, &given) != nil {
		return errors.New("its amount, addresses and memo are not all strings")
	}
	if o.demand.Version == 1 {
		given.Amount = given.MaxAmountRequired
	}
	o.units, err = strconv.ParseUint(given.Amount, 10, 64)
	if err != nil || o.units == 0 {
		return errors.New("its amount is not a whole number of base units above zero")
	}
	o.memo = given.Extra.Memo
	if len(o.memo) > transfer.MaxMemo || !utf8.ValidString(o.memo) {
		return fmt.Errorf("its memo is not text of up to %d bytes", transfer.MaxMemo)
	}
	if o.mint, err = parseAddress("asset", given.Asset); err != nil {
		return err
	}
	if o.payTo, err = parseAddress("payTo", given.PayTo); err != nil {
		return err
	}
	o.feePayer, err = parseAddress("feePayer", given.Extra.FeePayer)
	return err
}

func parseAddress(name, text string) (solana.PublicKey, error) {
	const longest = 44
	if len(text) <= longest {
		address, err := solana.PublicKeyFromBase58(text)
		if err == nil && !address.IsZero() {
			return address, nil
		}
	}
	return solana.PublicKey{}, fmt.Errorf("its %s is not a Solana address", name)
}

// header returns the header that pays the offer with a signed transaction, which is in base64.
func (o offer) header(signed string) (name, value string) {
	payment := struct {
		Version    int               `json:"x402Version"`
		Scheme     string            `json:"scheme,omitempty"`
		Network    string            `json:"network,omitempty"`
		Resource   json.RawMessage   `json:"resource,omitempty"`
		Accepted   json.RawMessage   `json:"accepted,omitempty"`
		Payload    map[string]string `json:"payload"`
		Extensions json.RawMessage   `json:"extensions,omitempty"`
	}{Version: o.demand.Version, Payload: map[string]string{"transaction": signed}}
	if o.demand.Version == 1 {
		name = paymentHeaderV1
		payment.Scheme = "exact"
		payment.Network = o.network
	} else {
		name = paymentHeader
		payment.Resource = o.demand.Resource
		payment.Accepted = o.raw
		payment.Extensions = o.demand.Extensions
	}
	encoded, _ := json.Marshal(payment) // its parts were decoded from JSON
	return name, base64.StdEncoding.EncodeToString(encoded)
}
