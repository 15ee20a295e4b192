package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

// The settings of a hook.
const (
	urlSetting     = "SIGNGUARD_WEBHOOK_URL"
	secretSetting  = "SIGNGUARD_WEBHOOK_SECRET"
	formatSetting  = "SIGNGUARD_WEBHOOK_FORMAT"
	consoleSetting = "SIGNGUARD_CONSOLE_URL"
)

// The formats.
const (
	standard = "standard"
	ntfy     = "ntfy"
	slack    = "slack"
)

var formatByHost = map[string]string{"ntfy.sh": ntfy, "hooks.slack.com": slack}

const (
	sendTime  = 10 * time.Second
	minSecret = 16 // bytes
)

// A Hook is where notices go.
type Hook struct {
	// Format and Host may be shown.
	Format, Host string

	url     configsafe.Secret
	sign    func(id string, at time.Time, body []byte) (string, error) // nil with no secret
	console string
}

// NewHook checks the settings, and makes no request. It returns nil if they name no hook.
func NewHook(config *configsafe.Config) (*Hook, error) {
	h := &Hook{url: config.Secret(urlSetting), Format: config.Get(formatSetting)}
	secret := config.Secret(secretSetting)
	if h.url.IsZero() {
		if h.Format != "" || !secret.IsZero() {
			return nil, fmt.Errorf("%s is not set, so nobody would be told; set it, or remove %s and %s",
				urlSetting, secretSetting, formatSetting)
		}
		return nil, nil
	}
	address, _ := url.Parse(h.url.Reveal()) // the settings have parsed it
	h.Host = address.Host
	h.Format = cmp.Or(h.Format, formatByHost[strings.ToLower(address.Hostname())], standard)
	h.console = strings.TrimRight(config.Secret(consoleSetting).Reveal(), "/")
	const howTo = "whsec_ and the output of: openssl rand -base64 32"
	switch {
	case h.Format != standard && h.Format != ntfy && h.Format != slack:
		return nil, fmt.Errorf("%s: %s: it must be standard, ntfy or slack",
			config.Source(formatSetting), formatSetting)
	case secret.IsZero() && h.Format == standard:
		return nil, fmt.Errorf("%s is not set; set it to %s", secretSetting, howTo)
	case secret.IsZero():
		return h, nil
	}
	encoded := strings.TrimPrefix(strings.TrimSpace(secret.Reveal()), "whsec_")
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || len(key) < minSecret {
		return nil, fmt.Errorf("%s: %s: it is not %d or more bytes in base64; set it to %s",
			config.Source(secretSetting), secretSetting, minSecret, howTo)
	}
	signer, err := webhooks.NewWebhookRaw(key)
	h.sign = signer.Sign
	return h, errors.Join(err, config.Redactor().Add(configsafe.NewSecret(encoded)))
}

// link returns the page of a waiting proposal, or "".
func (h *Hook) link(n *notice) string {
	if h.console == "" || n.kind != "proposal.waiting" {
		return ""
	}
	return h.console + "/proposals/" + url.PathEscape(n.record.Proposal)
}

// An event is the body of a standard webhook.
type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      eventData `json:"data"`
}

type eventData struct {
	Title      string                `json:"title"`
	Text       string                `json:"text"`
	Record     int64                 `json:"record"`
	Wallet     string                `json:"wallet,omitempty"`
	Identity   string                `json:"identity,omitempty"`
	Tool       string                `json:"tool,omitempty"`
	Proposal   string                `json:"proposal,omitempty"`
	URL        string                `json:"url,omitempty"`
	Signature  string                `json:"signature,omitempty"`
	Violations []signguard.Violation `json:"violations,omitempty"`
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// unlink keeps an app from making a link of an address in outside text.
	unlink = strings.NewReplacer("://", "[:]//", "www.", "www[.]")
)

// encode returns a notice's body, and the headers of its format. No header holds outside text.
func (h *Hook) encode(n *notice) (body []byte, header http.Header) {
	r, link := n.record, h.link(n)
	header = http.Header{"Content-Type": {"application/json"}}
	var value any
	switch h.Format {
	case ntfy:
		header = http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {n.title}, "Tags": {n.kind}}
		if n.isUrgent {
			header.Set("Priority", "high")
		}
		if link != "" {
			header.Set("Click", link)
		}
		return []byte(unlink.Replace(n.text())), header
	case slack:
		text := n.title + "\n" + slackEscapes.Replace(unlink.Replace(n.text()))
		if link != "" {
			text += "\n<" + slackEscapes.Replace(link) + ">"
		}
		value = map[string]any{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
	default:
		value = event{Type: n.kind, Timestamp: r.Time, Data: eventData{
			Title: n.title, Text: n.text(), Record: r.Seq, Wallet: r.Wallet, Identity: r.Identity, Tool: r.Tool,
			Proposal: r.Proposal, URL: link, Signature: n.signature(), Violations: r.Violations,
		}}
	}
	body, _ = json.Marshal(value) // it holds nothing that can fail to encode
	return body, header
}

var client = &http.Client{
	Timeout:       sendTime,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// errRejected is wrapped by the error for an answer that is about the notice, and not about the receiver.
var errRejected = errors.New("it rejects the notice")

// send tries once. Every try of a notice has the same id. Its error doesn't hold the URL, which is often the secret.
func (h *Hook) send(ctx context.Context, n *notice) error {
	body, header := h.encode(n)
	if h.sign != nil {
		id, now := fmt.Sprintf("msg_%.32s", n.record.Hash), time.Now()
		signature, err := h.sign(id, now, body)
		if err != nil {
			return err
		}
		header.Set(webhooks.HeaderWebhookID, id)
		header.Set(webhooks.HeaderWebhookTimestamp, fmt.Sprint(now.Unix()))
		header.Set(webhooks.HeaderWebhookSignature, signature)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.Reveal(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL can't be used")
	}
	request.Header = header
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with HTTP status %d", errRejected, status)
	}
	return fmt.Errorf("it answered with HTTP status %d", response.StatusCode)
}
