package realtest

import "github.com/gagliardetto/solana-go"

// metadataProgram is Metaplex's Token Metadata, which the launchpads call.
var metadataProgram = program{solana.TokenMetadataProgramID, gitFile{
	repository: "MeteoraAg/meteora-invent",
	commit:     "27ca1ea83943d2dd03dd87e4c0620e8e1e51d1c5",
	path:       "studio/src/tests/artifacts/metaplex.so",
	sha256:     "5317d2209950836825b274f337dce6b9e027a5e8d122b3f89b64aa621caeacef",
}}

// coinDetails are the name, symbol and URI of every coin that a case launches.
var coinDetails = pack("Test Coin", "TEST", "https://example.com/coin.json")

// launchRent is room for the rent of the accounts that a launch creates.
const launchRent = 3 * sol / 100

func metadataOf(mint solana.PublicKey) solana.PublicKey {
	return derive(metadataProgram.id, "metadata", metadataProgram.id, mint)
}
