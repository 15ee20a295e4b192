package doctor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/redact"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

// UsualNames are every name in wallet-server's list of tools, and the main fields that every server sends.
var UsualNames = strings.Fields(`
	address balances budget transfer send_transaction fetch_paid proposal_status confirm_proposal cancel_proposal

	actions amount approved asset body budgets build cluster execute_on_approval expires idempotency_key left max
	max_amount max_message max_sol memo message omitted outcomes per_transaction period policy preview proposal receive
	shared signature signed spend status symbol symbols to token transaction url violations wait wallet window
	wrapped_sol

	_meta additionalProperties annotations anyOf cacheScope description destructiveHint enum idempotentHint
	inputSchema io.modelcontextprotocol/serverInfo items maximum maxLength minimum name openWorldHint outputSchema
	pattern properties readOnlyHint required resultType signsafe/guarded signsafe/server tools ttlMs type version`)

var ordinaryWord = regexp.MustCompile(`^[a-z]{4,16}$`)

// weakSecrets finds a secret that would mask a name, which stops a server. Only the server knows all of its names,
// so any other secret that looks like a word gets a warning.
func (e *exam) weakSecrets() {
	for _, name := range UsualNames {
		if !e.problem(edge.CheckName(e.Config.Redactor(), "a tool or its field", name)) {
			return
		}
	}
	for _, setting := range []string{firstURL, secondURL, fallbackURLs, "SIGNGUARD_LEDGER"} {
		if slices.ContainsFunc(strings.Fields(e.Config.Secret(setting).Reveal()), hasWordForSecret) {
			e.warn("a password or key in %s looks like an ordinary word, which is then hidden in every message; "+
				"a server that has it in a tool's name won't start, so change it to a long random one", setting)
		}
	}
}

func hasWordForSecret(url string) bool {
	if !strings.Contains(url, "://") {
		return false
	}
	secrets, _ := redact.URLSecrets(url) // the settings have parsed it
	return slices.ContainsFunc(secrets, ordinaryWord.MatchString)
}
