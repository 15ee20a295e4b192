package activity

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/safetext"
)

var columns = []string{
	"time", "identity", "tool", "recipient", "asset", "amount", "dollars", "fee", "arrived", "signature",
	"idempotency_key", "status", "origin",
}

// WriteCSV writes a heading, and a row for each movement. A cell is empty where nothing is known.
func WriteCSV(w io.Writer, movements []Movement) error {
	out := csv.NewWriter(w)
	_ = out.Write(columns) // Error reports it
	for _, m := range movements {
		var recipient, dollars, signature string
		if !m.Recipient.IsZero() {
			recipient = m.Recipient.String()
		}
		if m.Left.IsPriced {
			dollars = amount.Format(m.Left.Dollars, assets.DollarDecimals)
		}
		if !m.Signature.IsZero() {
			signature = m.Signature.String()
		}
		var arrived []string
		for _, q := range m.Arrived {
			arrived = append(arrived, q.String())
		}
		_ = out.Write([]string{
			m.Time.UTC().Format(time.RFC3339), asText(m.Identity), asText(m.Tool), recipient, m.Left.Name,
			m.Left.Amount(), dollars, m.Fee.Amount(), strings.Join(arrived, " + "), signature,
			asText(m.IdempotencyKey), asText(string(m.Status)), asText(m.Origin),
		})
	}
	out.Flush()
	return out.Error()
}

// formula matches where a spreadsheet could see one begin: at the start of a cell, or after a character that it may
// take for the end of one. Some take the full-width signs too.
var formula = regexp.MustCompile(`(^|[,;])([ "]*[-=+@＝＋－＠])`)

// asText returns outside text as a cell that is on one line, and that no spreadsheet computes.
func asText(text string) string {
	const limit = 2048
	if !safetext.IsEscaped(text, limit) {
		text = safetext.Escape(text, limit)
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
